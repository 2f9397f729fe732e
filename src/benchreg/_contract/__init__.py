"""What a plugin writes and gets back. Nothing here reads or writes a file."""
