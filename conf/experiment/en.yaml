# @package _global_
# The shipped en, a student of en-large.
defaults:
  - fast
  - /data@mix.written: written
  - /data@mix.gum: gum
  - /data@mix.gap: gap
  - /data@mix.litbank: litbank
  - /data@mix.everyday: everyday
  - _self_
  - override /data: excerpts

output_dir: outputs/en
data:
  unlabelled: [en-wiki-short, en-wiki, en-novels]
mix:
  written:
    weight: 3
  gum:
    weight: 2
    without: [_essay_, _fiction_, _letter_, _podcast_, _whow_]  # their texts are for non-commercial use
  litbank:
    weight: 0.5
vectors:
  path: FacebookAI/roberta-base
distillation:
  teacher: en-large
  min_pronouns: 3
  max_passages: 700
  hard_cases: 0.3
  conventions: {gum: 0.3}
training:
  epochs: 3
