# What a launcher sees of a sweep: python -m softnn.train -m hydra/launcher=joblib seed=0,1,2
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

job: 0
hydra:
  output_subdir: null
  sweep:
    subdir: .
