# @package _global_
# Go on training a shipped model: experiment=finetune init=en data.language=en data.train=...
defaults:
  - override /data: files
  - override /model: dilated

init: ${data.language}
mentions: predicted
training:
  epochs: 10
  learning_rate: 0.001
  average: 0.9
