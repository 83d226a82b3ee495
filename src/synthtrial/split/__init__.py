"""Each image's role in each run."""
