name: cnn
context: true
folds: 5
filters: 128
epochs: auto
