# python -m softnn.train
defaults:
  - embedding: corpus  # first, so that a model may choose another
  - model: cnn
  - trainer: default
  - topics: clusters
  - tracker: none
  - _self_
  - experiment: null

task: train
data:
  path: null  # with no path and no corpus, the built-in example
  corpus: null  # a public corpus in $SOFTNN_DATA
  text: text
  label: label
  label_separator: null
  split: null
  language: auto
  id: null
  weight: null  # a column of survey weights
  parent: null  # a column with each label's parent
  unmarked: no_topic  # the sentences that no highlight touches; or unknown
  no_topic: null  # your labels for non-answers
  corrections: null
  per_class: null  # all rows
references:
  size: 1000  # mixtures of each kind to score on
uncertain:
  precision: null
mentions: false
review:
  size: 100
codebook: null  # a YAML file that renames, merges and groups topics
sentiment: false
report:
  by: null  # a column of dates or groups, or [several,columns]
  outcome: null  # a rating or a yes/no column to explain
  period: auto
  date_format: null
  texts: all
seed: 0
device: auto
out: null  # outputs/<date>_<time>
overwrite: false
