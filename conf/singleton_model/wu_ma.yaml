defaults:
  - /network@_here_: wu_ma
