# @package _global_
# python -m softnn.train experiment=soft_study
#
# k-means against fuzzy k-means on soft references made from 20 Newsgroups, as in
# "A Method to Generate Soft Reference Data for Topic Identification".
task: soft_study
data:
  corpus: newsgroups
  text: raw  # whole posts, as in the paper; their headers give the topic away
study:
  topics:
    - [alt.atheism, comp.graphics]
    - [comp.graphics, rec.sport.baseball, sci.space]
  corpora: 30
  size: 1000
  restarts: 30
