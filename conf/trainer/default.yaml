# python -m softnn.train trainer.cnn.learning_rate=0.01
#
# A model gets only the networks that it has. These are the settings worth sweeping; the others in
# softnn/models/two_stage/settings.py are set in the same way.
cnn:
  learning_rate: 0.025
  weight_decay: 0.1
  batch_size: auto  # sentences
  epochs: auto
  dropout: 0.2
  filters: 128  # of each width
  widths: [3]  # words
teacher:  # with distilled vectors, the CNN first learns from the whole encoder
  learning_rate: 0.02
  weight_decay: 0.1
  batch_size: 128  # sentences
  epochs: 8
context:
  learning_rate: 0.015
  weight_decay: 0.15
  batch_size: 600  # sentences
  steps: auto
encoder:  # the heads on an embedding's sentence vectors
  learning_rate: 0.01
  weight_decay: 0.3
  batch_size: 128  # sentences
  steps: auto
  dropout: 0.4
noisy_or:  # for sets of codes and highlights
  learning_rate: 0.3
  weight_decay: 0.0
  steps: 40  # at least
  epochs: 8
sequence:  # the context stage of highlights
  learning_rate: 0.01
  weight_decay: 0.0
  batch_size: 512  # sentences
  steps: auto
