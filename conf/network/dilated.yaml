defaults:
  - span_heads
  - _self_

kind: document
name: dilated
transformer: null         # a Hugging Face encoder, by name or folder, under the CNN
layers: null              # of the transformer to keep, from the bottom; null keeps all
adapter_rank: 0           # of the low-rank change that is learned and saved; 0 fine-tunes and saves the whole transformer
spacing: true             # the transformer reads words as they are typed, not with a space before every token
frozen_layers: 0          # of the transformer, from the bottom; its embeddings are always frozen
channels: 256             # these four sizes are the shipped models', so that a run can start from their weights
mention_size: 256
pair_size: 128
dilations: [1, 2, 4, 1, 8, 2, 1, 1]
word_dropout: 0.1
int8: false               # resolve with the convolutions in 8-bit integers, on a CPU with AVX-512 VNNI
features:
  form: [prefix, suffix, shape, pronoun]
  token: [earlier_repeat, later_repeat, repeats_with_next, repeats_with_previous, sentence_edge, quoted]
