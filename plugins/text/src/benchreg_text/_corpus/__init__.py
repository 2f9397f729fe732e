"""Annotated text as people store it. Every format ends as the same thing: a `Document`."""
