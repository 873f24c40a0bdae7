# @package _global_
# The CNN paper's network with our defaults: -m experiment=idnews_proposed seed=1,2,3,4,5
defaults:
  - override /data: idnews
  - override /model: proposed
