"""Pedestrians against experiments and guidelines. `python -m benchmarks.people` prints and plots the
table."""
