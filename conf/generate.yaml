# python -m softnn.generate data.path=labelled.csv size=1000 out=references.csv
data:
  path: null  # the built-in example
  text: text
  label: label
  label_separator: null
  unmarked: no_topic
  split: null
  id: null
  language: auto
size: 1000
kind: sentences
labels: null  # all
max_topics: 3
concentration: 2.0
truth: auto
sets: auto
seed: 0
out: null  # outputs/<date>_<time>/references.csv
overwrite: false
