"""Scores, intervals, tests and verdicts, from a table of predictions. Imports no torch."""
