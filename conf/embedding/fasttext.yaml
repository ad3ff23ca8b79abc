defaults:
  - corpus
  - _self_

method: fasttext
