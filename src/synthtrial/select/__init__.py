"""Selectors that pick a pool member for each image, and the choice of the best system."""
