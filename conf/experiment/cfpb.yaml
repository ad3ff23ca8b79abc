# @package _global_
# python -m softnn.train experiment=cfpb
#
# Complaints to the US Consumer Financial Protection Bureau, on 9 products.
data:
  corpus: cfpb
  split: split
  language: en
