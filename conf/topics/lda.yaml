defaults:
  - clusters
  - _self_

name: lda
