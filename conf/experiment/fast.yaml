# @package _global_
# What id and en share.
defaults:
  - override /model: dilated
  - override /vectors: teacher
  - override /clustering: supp_entity

mentions: predicted
select_by: pronouns
singleton_threshold: 0
sieve: "off"
distillation:
  hard_cases: 0.4
  review: true
  gold_repeats: 1
candidates:
  mention_threshold: 0.1
model:
  keep: 10
  int8: true
  agreement: true
  dropout: 0.1
  word_dropout: 0.05
training:
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.05
  batch_tokens: 3000
  epochs: 2
  max_tokens: 1024
  pronoun_weight: 1
  name_weight: 1
  restyle: 0.3
  type_weight: 0.3
