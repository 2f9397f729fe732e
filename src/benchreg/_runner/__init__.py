"""A run from request to report. Start at evaluate.py."""
