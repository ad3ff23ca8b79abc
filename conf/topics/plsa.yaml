defaults:
  - lda
  - _self_

name: plsa
