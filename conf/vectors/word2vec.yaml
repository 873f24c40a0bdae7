# Skip-gram vectors, trained on the training text and data.unlabelled.
source: word2vec
path: null
dimension: 300
max_words: 100000   # the most frequent; from a file, the training text's words are kept as well
epochs: 30
