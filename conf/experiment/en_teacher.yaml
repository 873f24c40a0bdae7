# @package _global_
# A CNN on GUM train: the teacher of the shipped English model. LitBank's text only helps to choose the subwords.
defaults:
  - override /data: gum
  - override /model: dilated
  - override /vectors: huggingface

mentions: predicted
output_dir: outputs/en-teacher
skip_finished: true
data:
  unlabelled: [litbank]
model:
  dropout: 0.25
training:
  epochs: 16
  batch_tokens: 1000
  tag_weight: 0.5
