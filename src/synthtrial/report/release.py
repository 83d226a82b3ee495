"""The release of this code. A study runs its own copy, so the installed package's number may be another."""

__version__ = "0.3.0"
