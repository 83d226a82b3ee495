"""Figures. Each function takes a table and returns a matplotlib figure; none reads a file."""
