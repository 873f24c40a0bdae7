# @package _global_
# One fold of Table 2 of the clustering paper. The model has supp_bf_2's members, so any clusterer can be scored on it.
defaults:
  - override /data: idnews
  - override /loss: cross_entropy
  - override /model: mlp
  - override /vectors: pinned
  - override /clustering: supp_bf_2

data:
  folds: 5
candidates:
  detector_doubt: false  # as in the paper, the clusterers read the pair classifier's own probabilities
singletons: "off"
training:
  epochs: 6
  retokenize: false
