"""Pure functions from a case and its prediction to a tally, and from tallies to metrics."""
