# @package _global_
# A decision tree on the features and training pairs of Suherik and Purwarianti.
defaults:
  - /network@model: classical
  - override /loss: cross_entropy

singletons: "off"
model:
  estimator: tree
  features:
    pair: [is_exact_match, is_words_match, is_substring, is_abbreviation, is_next_after_comma, is_nearest_candidate]
training:
  pairs: suherik
