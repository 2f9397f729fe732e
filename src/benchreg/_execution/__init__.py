"""Running an extractor in this process: the loop, the masking of what it raises, and the offline guard."""
