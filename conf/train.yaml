defaults:
  - common
  - network@detector: dilated   # finds the mentions for the papers' models when mentions=predicted
  - _self_
  - singleton_model: proposed
  - data: sample
  - loss: ranking
  - model: proposed
  - vectors: auto
  - clustering: best_first
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 1
mix: {}                   # further corpora to learn and tune on: +data@mix.coin=coin mix.coin.weight=0.5
select_by: conll          # what chooses epochs and thresholds: conll, or pronouns (the mean of that and pronoun accuracy)
mentions: gold            # gold or predicted
singletons: trained       # singleton exclusion: "off", trained, or gold (an oracle)
sieve: auto               # auto keeps the rules that help on development data; "off"; or a list such as [exact,spelling]
init: null                # a model to go on training: a shipped one, or a folder. It brings model, mentions, vectors and candidates
warm_start: ${data.warm_start}  # with the shipped vectors and sizes, a dilated CNN also starts from the shipped weights
singleton_from: null      # a model whose singleton classifier is used instead of training one
detector_from: null       # the same for the mention detector
skip_finished: false      # if output_dir holds this run, finished, report it instead of stopping

candidates:
  window: ${data.window}  # recent mentions that each mention is compared with; null is all of them
  same_name: 2            # and this many earlier ones for each of: same words, head, first or last name, initials
  mention_threshold: 0.3  # the least probability at which a detected span is passed on
  detector_doubt: true    # add a separate detector's log-probabilities of both mentions to a link's score

training:                 # with the recipe of conf/loss/
  epochs: 20              # at most; the learning rate falls linearly over them
  patience: 10            # epochs without a better development score
  transformer_learning_rate: null  # default: 0.0005 for an adapter, 0.00004 for a whole transformer
  max_mentions: 400       # a document with more is learned in parts
  max_tokens: 2048        # and so is a longer one
  restyle: 0              # with predicted mentions, the share of texts also learned with other quotes, in lower case or with a dateline
  type_weight: 0          # of a document model's head for mention types; 0 leaves it out
  pronoun_weight: 0       # of a second loss on the links of third-person pronouns
  name_weight: 0          # of a loss that has those pronouns choose among names and descriptions alone
  optimizer: adamw        # or muon, which moves the matrices of a document model in fewer steps
  retokenize: true        # with predicted mentions, also learn each text as `resolve` would tokenize it
  tag_weight: 0           # with predicted mentions, the weight of also learning to predict tags and entity types

singleton_training:       # with the recipe of conf/singleton_model/
  epochs: ${training.epochs}
  patience: 4
  transformer_learning_rate: 0
  batch_tokens: 400
  average: 0.98
  loss: cross_entropy
  pairs: all
  max_mentions: ${training.max_mentions}
  retokenize: true

detector:
  channels: 128
  dilations: [1, 2, 4, 1]

detector_training:
  epochs: ${training.epochs}
  patience: 4
  learning_rate: 0.003
  transformer_learning_rate: 0
  weight_decay: 0.05
  batch_tokens: 500
  average: 0.99
  loss: cross_entropy
  pairs: all
  max_mentions: 1000
  retokenize: ${training.retokenize}

distillation:
  teacher: null           # a model that labels the training texts and data.unlabelled
  cache: null             # a folder that keeps its labels between runs
  workers: 1              # processes that label
  scheduler: null         # or the address of a Dask scheduler
  min_pronouns: 0         # leave out unlabelled passages with fewer third-person pronouns in a hundred tokens
  max_passages: null      # of each unlabelled source
  hard_cases: 0           # variants made of each short run of sentences with such a pronoun, times its corpus's weight
  conventions: {}         # shares of the unlabelled text for its other conventions: +distillation.conventions.gum=0.3
  review: false           # learn again the sentences in which the student missed a pronoun
  gold_repeats: 2         # times that each annotated document is seen in an epoch
  state_weight: 1.0       # of imitating the teacher's token states
