# @package _global_
defaults:
  - /network@singleton_model: proposed

singleton_model:
  vector_scale: 0.02
  dropout: 0
  vector_dropout: 0.25
singleton_training:
  learning_rate: 0.01
  weight_decay: 0.1
