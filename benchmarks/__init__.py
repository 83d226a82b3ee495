"""Speed, memory and robustness, as ratios in one run: `python -m benchmarks --help`."""
