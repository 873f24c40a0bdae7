# @package _global_
defaults:
  - /network@model: dilated

candidates:
  window: 100
  mention_threshold: 0.05
training:
  epochs: 20
  patience: 10
  learning_rate: 0.002
  weight_decay: 0.1
  batch_tokens: 600
  average: 0.995
  max_mentions: 1000
