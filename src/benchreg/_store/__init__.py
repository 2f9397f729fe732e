"""Run folders and stored reports."""
