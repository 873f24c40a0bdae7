# @package _global_
# The clustering paper's feed-forward network.
defaults:
  - /network@model: classical

singletons: "off"
model:
  estimator: mlp
  max_pairs: 100000
