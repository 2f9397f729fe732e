"""What `validate` checks of a division into splits: that no event and no text is on both sides."""
