defaults:
  - clusters
  - _self_

name: plsa
