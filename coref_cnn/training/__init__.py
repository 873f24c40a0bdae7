"""Examples, losses, the training loop, tuning, and the run that joins them."""
