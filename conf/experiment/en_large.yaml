# @package _global_
# The shipped en-large. Run experiment=en_large_start and en_large_middle first.
defaults:
  - en_large_middle
  - /data@mix.hard_excerpts: hard_excerpts
  - _self_

init: outputs/en-large-middle
output_dir: outputs/en-large
data:
  without: [-cases-a, -cases-b, -genres-]  # it knows the first two well, and the last is for en
mix:
  hard_excerpts:
    weight: 0.6
  excerpts:
    weight: 0.3
  gum:
    weight: 0.9
  gap:
    weight: 0.4
  litbank:
    weight: 0.4
model:
  agreement: true
training:
  epochs: 3
  batch_tokens: 700
  average: 0.999
  pronoun_weight: 1
  name_weight: 1
