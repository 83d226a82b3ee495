"""Generators, and the jobs that fit them and draw their images."""
