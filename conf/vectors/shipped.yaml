# The subword table of the shipped model for this language, or of the model at vectors.path.
defaults:
  - word2vec
  - _self_

source: shipped
