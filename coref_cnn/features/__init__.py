"""What the models are told about words, mentions and pairs. Nothing here sees a gold chain."""
