# @package _global_
# With gold mentions, a run from the shipped weights has other defaults, which the command line or an experiment overrides:
# training.optimizer=muon training.epochs=6 clustering.threshold=0.5 singleton_threshold=0.
defaults:
  - /network@model: dilated

candidates:
  window: 100
  mention_threshold: 0.05
training:
  weight_decay: 0.1
  batch_tokens: 600
  average: 0.995
  max_mentions: 1000
