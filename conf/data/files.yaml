# Your own data. The named corpora start from these values, and a path given to one replaces that split.
name: files
language: null      # id, en, or any other code (jv, pt-BR) for the generic tokenizer
train: null         # a file, a folder or a glob
dev: null           # default: carved from train, by document
test: null          # default: the development scores are reported
format: null        # default: from the file names
dev_fraction: 0.15
train_on_dev: false # for a final model: also learn the development split, with thresholds from an earlier run
folds: null         # cross-validate: the test split becomes fold `fold` of train and dev together
fold: 0
max_documents: null # train on only this many
max_scored: null    # tune and test on a sample of only this many documents of each split, for a quick trial
unlabelled: []      # more text for word2vec or a teacher: id-wiki, a corpus's name, or paths
window: 100         # the default of candidates.window
warm_start: true    # the default of warm_start
without: []         # leave out the training documents whose names contain any of these
weight: 1           # times that each training document is seen in an epoch; it may be a fraction
convention: null    # a name for the way it is annotated. A model that has learned several is told which one to follow
coverage: all       # what is marked: all mentions, chains (no singletons), entities (only some, but those whole), or some mentions
