# @package _global_
# python -m softnn.train experiment=reuters
#
# Reuters-21578 (ModApte): 90 classes, and often several for one story.
defaults:
  - override /topics: lda  # as in the paper

data:
  corpus: reuters
  label: labels
  split: split
  language: en
topics:
  n_topics: 20
