# word2vec for the papers' models. For a document model: the shipped table of its language, if there is one.
defaults:
  - word2vec
  - _self_

source: auto
