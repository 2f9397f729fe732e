"""A seeded generator of surveillance feeds: a map, the stories that unfold on it, and the reports that tell them."""
