# @package _global_
# A decision tree on the features and training pairs of Suherik and Purwarianti.
defaults:
  - /network@model: classical

singletons: "off"
model:
  estimator: tree
training:
  loss: cross_entropy
  pairs: suherik
