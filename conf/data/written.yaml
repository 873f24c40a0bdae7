# Model-written chat, e-mail, contracts, stories and short cases, in data.language: id or en.
defaults:
  - files
  - _self_

name: written
convention: guidelines
