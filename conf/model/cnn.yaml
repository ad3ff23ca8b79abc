name: cnn
context: true
folds: 5
evidence: []
filters: null  # these two are short for those of trainer.cnn
epochs: null
