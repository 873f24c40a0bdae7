# @package _global_
defaults:
  - /network@singleton_model: wu_ma

singleton_training:
  learning_rate: 0.001
  weight_decay: 0.1
