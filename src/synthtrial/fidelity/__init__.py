"""Distances between sets of features. Generators choose checkpoints with them, so an edit here retrains them."""
