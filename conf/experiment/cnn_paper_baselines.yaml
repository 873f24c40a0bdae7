# @package _global_
# Table II and the baseline rows of Tables III and IV, with model=random, model=rules or model=tree.
defaults:
  - override /data: idnews
  - override /model: tree

singletons: "off"
sieve: "off"
