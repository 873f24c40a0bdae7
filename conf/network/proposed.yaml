# The CNN paper's own sizes.
defaults:
  - paper_features
  - _self_

kind: window
name: proposed
words: true               # the four feature groups
context: true
separate_contexts: true   # the words before and those after are a group each
mention_features: true
pair_features: true       # the singleton classifier has none
tokens: 10                # of the mention, and of each context
filters: 64
widths: [2, 3, 4]
convolutions: 1           # stacked, for each width
input_tower: [32, 16]     # on the features; the last size is also that of the layer after each CNN
group_tower: [64, 32, 16] # on each group of the two mentions
final_tower: [32, 8]
equal_lengths: true       # every word's vector gets a mean square of 1
vector_scale: 0.03        # and then this factor. It is small, so that the features are learned before the words are memorised
dropout: 0.1              # between a tower's dense layers; the paper has 0.2
word_dropout: 0.15        # of whole words
vector_dropout: 0         # of their vectors' components
filter_dropout: 0.5       # of the pooled filters
