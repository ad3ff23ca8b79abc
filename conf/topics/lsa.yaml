defaults:
  - clusters
  - _self_

name: lsa
