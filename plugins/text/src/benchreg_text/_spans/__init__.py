"""The task `spans`: labelled stretches of text, in any schema."""
