# @package _global_
# The clustering paper's RBF SVM, with calibrated probabilities.
defaults:
  - /network@model: classical

singletons: "off"
model:
  estimator: svm
  max_pairs: 10000
