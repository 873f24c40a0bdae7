# GUM, without Reddit.
defaults:
  - files
  - _self_

name: gum
language: en
window: 50
