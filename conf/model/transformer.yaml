# @package _global_
defaults:
  - dilated
  - _self_

model:
  name: transformer
  transformer: FacebookAI/xlm-roberta-base
  frozen_layers: 3
  channels: 256
  dilations: [1, 2]
  mention_size: 256
  pair_size: 128
  dropout: 0.2
training:
  epochs: 10
  learning_rate: 0.0007
  weight_decay: 0.01
  batch_tokens: 400
  average: 0
