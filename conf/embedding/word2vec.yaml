defaults:
  - corpus
  - _self_

method: word2vec
