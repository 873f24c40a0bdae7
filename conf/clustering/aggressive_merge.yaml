defaults:
  - best_first
  - _self_

name: aggressive_merge
