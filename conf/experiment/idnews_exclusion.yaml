# @package _global_
# idnews_proposed with its singleton classifier always applied, in the way that cross-validation chose.
defaults:
  - idnews_proposed

sieve: "off"
singleton_threshold: own
spare_names: true
spare_antecedents: true
