# @package _global_
# The first of the two runs that make en: a student of en-large.
defaults:
  - fast
  - /data@mix.written: written
  - /data@mix.gum: gum
  - /data@mix.gap: gap
  - /data@mix.litbank: litbank
  - /data@mix.everyday: everyday
  - _self_
  - override /data: excerpts

output_dir: outputs/en-start
data:
  weight: 1.5
  unlabelled: [en-wiki-short, en-wiki, en-novels, en-tales, en-news, en-meetings]
mix:
  written:
    weight: 5
    without: [-talk-, -genres-]
  gum:
    weight: 4
    without: [_essay_, _fiction_, _letter_, _podcast_, _whow_]  # their texts are for non-commercial use
  gap:
    weight: 1.5
  litbank:
    weight: 0.5
vectors:
  path: FacebookAI/roberta-base
distillation:
  teacher: en-large
  min_pronouns: 3
  hard_cases: 0.15
  conventions: {gum: 0.3}
