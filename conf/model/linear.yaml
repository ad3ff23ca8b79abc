name: linear
context: true
folds: 5
evidence: []
