# @package _global_
# The shipped Indonesian model. Run experiment=id_teacher first.
defaults:
  - override /data: coin
  - override /model: dilated
  - override /vectors: huggingface

mentions: predicted
output_dir: outputs/id
data:
  unlabelled: [id-wiki, idnews]
distillation:
  teacher: outputs/id-teacher
model:
  dropout: 0.15
  word_dropout: 0.05
training:
  epochs: 18
  batch_tokens: 1200
  learning_rate: 0.003
  weight_decay: 0.05
  average: 0.998
