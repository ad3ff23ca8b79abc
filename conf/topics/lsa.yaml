defaults:
  - lda
  - _self_

name: lsa
