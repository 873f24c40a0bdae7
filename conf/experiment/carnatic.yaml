# @package _global_
# The sieve on romanised names. The posts are far too few for the scores to mean anything.
defaults:
  - override /data: carnatic
  - override /model: mlp
  - override /clustering: supp_bf

sieve: [exact, partial, abbreviation, spelling]
