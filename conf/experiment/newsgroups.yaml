# @package _global_
# python -m softnn.train experiment=newsgroups
#
# Topic shares and sub-topics of 20 Newsgroups posts.
defaults:
  - override /topics: lda  # as in the paper

data:
  corpus: newsgroups
  text: text  # not `raw`: its headers give the label away
  split: split
  language: en
topics:
  n_topics: 20
