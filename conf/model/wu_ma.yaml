# @package _global_
defaults:
  - /network@model: wu_ma

training:
  epochs: 6
  learning_rate: 0.001
  max_mentions: 300
