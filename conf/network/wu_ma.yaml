# The sizes of Wu and Ma, as the CNN paper gives them.
defaults:
  - proposed
  - _self_

name: wu_ma
filters: 200
widths: [2]
convolutions: 5
input_tower: [200, 200, 200, 200, 200]
group_tower: [200, 200, 200, 200, 200]
final_tower: [200, 200, 200, 200, 200, 200, 200, 200, 200, 200]
vector_scale: 0.1
dropout: 0.02  # more drowns twenty layers
