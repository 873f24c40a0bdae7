defaults:
  - best_first
  - _self_

name: supp_entity
