defaults:
  - clusters
  - _self_

name: none
