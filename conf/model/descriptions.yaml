name: descriptions
context: true
folds: 5
descriptions: null  # a YAML file; by default, the names of the labels
