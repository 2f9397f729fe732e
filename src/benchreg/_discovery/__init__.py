"""Finding plugins, suites and the user's own code."""
