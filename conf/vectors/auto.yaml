# The pinned table for the papers' models, and the shipped one for a document model. word2vec if the language has none,
# or if the papers' models are given data.unlabelled or a setting of word2vec.yaml.
defaults:
  - word2vec
  - _self_

source: auto
