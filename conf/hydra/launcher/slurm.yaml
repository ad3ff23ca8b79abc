# python -m softnn.train -m hydra/launcher=slurm hydra.launcher.partition=NAME seed=0,1,2
defaults:
  - submitit_slurm

cpus_per_task: 4
mem_gb: 8
timeout_min: 120
array_parallelism: 32
