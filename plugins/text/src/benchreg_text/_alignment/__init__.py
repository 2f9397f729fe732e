"""From spans as they are given, with offsets, quotes or both, to offsets into the stored text."""
