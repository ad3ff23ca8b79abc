# @package _global_
# python -m softnn.train experiment=markemes
#
# Accuracy against the size of the vocabulary, on four newsgroups: medicine, sport, politics and
# cars, after the four topics of the markeme paper.
defaults:
  - override /model: markemes

task: markemes
data:
  corpus: newsgroups
  language: en
study:
  topics: [sci.med, rec.sport.hockey, talk.politics.mideast, rec.autos]
  sizes: [20, 60, 100, 200, 600, 1000, 2000]
  folds: 10
