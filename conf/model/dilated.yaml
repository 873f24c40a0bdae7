# @package _global_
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
