"""Users' tables as columns of text, whatever format they were saved in. Start at reading.py."""
