# @package _global_
# The second of the three runs that make en-large.
defaults:
  - en_large_start
  - /data@mix.excerpts: excerpts
  - _self_
  - override /clustering: supp_entity

init: outputs/en-large-start
output_dir: outputs/en-large-middle
data:
  weight: 0.7
mix:
  excerpts:
    weight: 0.7
  gum:
    weight: 1.2
  litbank:
    weight: 0.5
model:
  dropout: 0.2
training:
  epochs: 2
  learning_rate: 0.0007
  transformer_learning_rate: 0.0005
  pronoun_weight: 0.5
  average: 0.998
