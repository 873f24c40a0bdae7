# English passages in which the models were unsure of a pronoun, with the pronouns model-labelled.
defaults:
  - files
  - _self_

name: hard_excerpts
language: en
convention: guidelines
coverage: chains
