# @package _global_
# The first of the three runs that make en-large.
defaults:
  - large
  - /data@mix.gum: gum
  - /data@mix.gap: gap
  - /data@mix.litbank: litbank
  - /data@mix.everyday: everyday
  - _self_
  - override /data: written

output_dir: outputs/en-large-start
data:
  language: en
  without: [-cases-d, -cases-e, -texts-, -talk-, -genres-]
mix:
  gum:
    weight: 1.4
    without: [_essay_, _fiction_, _letter_, _podcast_, _whow_]  # their texts are for non-commercial use
  gap:
    weight: 0.6
  litbank:
    weight: 0.4
model:
  transformer: FacebookAI/roberta-base
  layers: 10
training:
  epochs: 5
