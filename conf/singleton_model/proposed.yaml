defaults:
  - /network@_here_: proposed
