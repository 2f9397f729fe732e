"""The simulated studies of benchmarks/interval_coverage.py.

Each of `SITUATIONS` has a study and its truth, or None where that is the mean over all the trials.
"""
