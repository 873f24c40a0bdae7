# @package _global_
defaults:
  - /network@model: proposed

training:
  epochs: 12
  learning_rate: 0.006
