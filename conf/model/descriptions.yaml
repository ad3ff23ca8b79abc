defaults:
  - _self_
  - override /embedding@_global_.embedding: pretrained

name: descriptions
context: true
folds: 5
evidence: []
descriptions: null  # a YAML file; by default, the names of the labels
