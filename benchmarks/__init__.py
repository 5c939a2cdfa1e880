"""Wayfold and its peers on the same work. Run `python -m benchmarks --help` from the repository's root."""
