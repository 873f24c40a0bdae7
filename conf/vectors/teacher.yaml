# Words and subwords of the text that distillation.teacher labels. A row joins a transformer's input embedding
# (from the network, or a local folder) to the teacher's mean state for that word.
defaults:
  - huggingface
  - _self_

source: teacher
max_words: 45000
