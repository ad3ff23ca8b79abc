defaults:
  - lda
  - _self_

name: none
