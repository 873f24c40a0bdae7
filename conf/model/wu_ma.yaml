# @package _global_
defaults:
  - /network@model: wu_ma

training:
  epochs: 10
  learning_rate: 0.0003
  max_mentions: 300
