# @package _global_
# The shipped English model, fine-tuned on ten novels. It has already learned them, among others. To start from nothing instead:
# init=null warm_start=false training.epochs=20 training.learning_rate=0.002
defaults:
  - override /data: litbank
  - override /model: dilated

init: en
mentions: predicted
data:
  max_documents: 10
candidates:
  window: 100
  mention_threshold: 0.05
training:
  epochs: 10
  learning_rate: 0.001
  average: 0.9
