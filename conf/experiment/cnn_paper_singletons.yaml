# @package _global_
# Table I of the CNN paper: a singleton classifier. The pair classifier is the random one, which costs nothing.
defaults:
  - override /data: idnews
  - override /model: random

singletons: trained
singleton_training:
  epochs: 12
