# @package _global_
# Tables III (model=wu_ma) and IV (model=proposed) of the CNN paper, with training.pairs=all or suherik.
defaults:
  - override /data: idnews
  - override /loss: cross_entropy
  - override /model: proposed
  - override /singleton_model: wu_ma

sieve: "off"
singleton_threshold: own
singleton_training:
  epochs: 6
