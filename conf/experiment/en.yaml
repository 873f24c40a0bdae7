# @package _global_
# The shipped English model. Run experiment=en_teacher first: it labels LitBank's text, and its scores on
# GUM dev chose the settings below. This model also trains on GUM dev.
defaults:
  - override /data: gum
  - override /model: dilated
  - override /vectors: huggingface

mentions: predicted
output_dir: outputs/en
data:
  unlabelled: [litbank]
  train_on_dev: true
distillation:
  teacher: outputs/en-teacher
  state_weight: 0.5
candidates:
  window: 200
  mention_threshold: 0.15
clustering:
  threshold: 0.4
singleton_threshold: 0
sieve: [exact]
model:
  keep: 10
  dropout: 0.25
training:
  epochs: 10
  batch_tokens: 1500
  learning_rate: 0.003
  tag_weight: 0.5
  average: 0.998
