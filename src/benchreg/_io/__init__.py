"""Files, strict conversion and digests."""
