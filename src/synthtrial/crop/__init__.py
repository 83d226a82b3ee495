"""The region of interest, at study resolution."""
