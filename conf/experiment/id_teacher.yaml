# @package _global_
# XLM-R base, fine-tuned on COIN: the teacher of the shipped Indonesian model.
defaults:
  - override /data: coin
  - override /model: transformer

mentions: predicted
output_dir: outputs/id-teacher
skip_finished: true
