# @package _global_
# The CNN paper's sanity check.
defaults:
  - /network@model: classical

singletons: "off"
model:
  estimator: random
sieve: "off"
