# A small model-labelled Indonesian corpus that ships in the package.
defaults:
  - files
  - _self_

name: sample
language: id
dev_fraction: 0.2
