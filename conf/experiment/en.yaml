# @package _global_
# The shipped en: the student goes on with labelled text alone. Run experiment=en_start first.
defaults:
  - /data@mix.written: written
  - /data@mix.gum: gum
  - /data@mix.gap: gap
  - /data@mix.litbank: litbank
  - /data@mix.everyday: everyday
  - /data@mix.hard_excerpts: hard_excerpts
  - _self_
  - override /data: excerpts
  - override /clustering: supp_entity

init: outputs/en-start
output_dir: outputs/en
select_by: pronouns
singleton_threshold: 0
sieve: "off"
data:
  weight: 0.5
mix:
  written:
    weight: 1
  gum:
    weight: 1
    without: [_essay_, _fiction_, _letter_, _podcast_, _whow_]  # their texts are for non-commercial use
  gap:
    weight: 0.2
  litbank:
    weight: 0.5
  hard_excerpts:
    weight: 0.7
model:
  dropout: 0.15
training:
  optimizer: muon
  learning_rate: 0.0003
  weight_decay: 0.05
  batch_tokens: 3000
  epochs: 2
  max_tokens: 1024
  pronoun_weight: 1
  name_weight: 1
  restyle: 0.3
  type_weight: 0.3
