# @package _global_
# python -m softnn.train experiment=banking77
#
# Short questions to a bank, with 77 intents.
data:
  corpus: banking77
  split: split
  language: en
