# English news, Wikipedia, novels, tales and meetings, model-labelled.
defaults:
  - files
  - _self_

name: excerpts
language: en
convention: guidelines
coverage: chains
