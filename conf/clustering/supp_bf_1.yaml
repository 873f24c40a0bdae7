defaults:
  - best_first
  - _self_

name: supp_bf_1
