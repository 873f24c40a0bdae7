# A subword table cut from a transformer's input embeddings. It needs the network, or a local folder.
defaults:
  - word2vec
  - _self_

source: huggingface
path: FacebookAI/xlm-roberta-base
dimension: 192
max_words: 30000
