# A word2vec (text or .bin), GloVe or FastText file, named by vectors.path.
defaults:
  - word2vec
  - _self_

source: file
