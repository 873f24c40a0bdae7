# @package _global_
# One fold of Table 2 of the clustering paper. The model has supp_bf_2's members, so any clusterer can be scored on it.
defaults:
  - override /data: idnews
  - override /model: mlp
  - override /vectors: shipped
  - override /clustering: supp_bf_2

data:
  folds: 5
singletons: "off"
training:
  loss: cross_entropy
  epochs: 6
  retokenize: false
