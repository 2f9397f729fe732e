"""The task `n2c2-sdoh`: the official score of the 2022 n2c2 shared task, over whole events."""
