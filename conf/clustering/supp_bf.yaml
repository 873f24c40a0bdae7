defaults:
  - best_first
  - _self_

name: supp_bf
conf_thresh: 0.9
