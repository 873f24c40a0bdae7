# @package _global_
# The shipped id-large.
defaults:
  - large
  - /data@mix.written: written
  - /data@mix.coin: coin
  - /data@mix.idnews: idnews
  - /data@mix.everyday: everyday
  - _self_
  - override /data: indosum

output_dir: outputs/id-large
data:
  weight: 0.75
mix:
  written:
    without: [-cases-d, -texts-]  # these batches are for the fast models
  coin:
    weight: 1.5
  idnews:
    weight: 0.5
model:
  layers: 9
training:
  epochs: 4
