"""Public suites: fetching their files, and showing their known results."""
