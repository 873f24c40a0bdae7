# @package _global_
# The shipped id, a student of id-large.
defaults:
  - fast
  - /data@mix.written: written
  - /data@mix.coin: coin
  - /data@mix.everyday: everyday
  - _self_
  - override /data: indosum

output_dir: outputs/id
data:
  weight: 0.75
  unlabelled: [indocoref, id-news, id-wiki, id-chat]
mix:
  written:
    weight: 3
  coin:
    weight: 3
distillation:
  teacher: id-large
  conventions: {coin: 0.2}
