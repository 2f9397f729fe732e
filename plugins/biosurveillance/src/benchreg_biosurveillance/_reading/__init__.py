"""From tables, snapshots, manifests and Python objects to checked cases."""
