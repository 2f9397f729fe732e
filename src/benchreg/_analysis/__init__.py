"""From tallies to a decision: intervals, paired comparisons and gates."""
