# @package _global_
# Association rules, after Budi et al.
defaults:
  - /network@model: classical

singletons: "off"
model:
  estimator: rules
