defaults:
  - best_first
  - _self_

name: closest_first
