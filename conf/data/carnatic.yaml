# A few model-labelled forum posts on Carnatic music: an example for the sieve, too small for any score.
defaults:
  - files
  - _self_

name: carnatic
language: en
