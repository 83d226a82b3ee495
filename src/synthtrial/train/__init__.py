"""The arms of the trial and the pool of classifiers."""
