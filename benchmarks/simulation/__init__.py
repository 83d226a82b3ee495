"""Simulated studies whose true effect is known, for `benchmarks.calibration`."""
