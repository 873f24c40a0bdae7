# The Indonesian subword table of the papers' experiments. Unlike a shipped model's, it never changes.
defaults:
  - word2vec
  - _self_

source: pinned
