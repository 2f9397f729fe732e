"""What the text tasks share when they show results."""
