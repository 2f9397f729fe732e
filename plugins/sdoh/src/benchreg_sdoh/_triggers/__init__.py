"""The task `sdoh`: each finding is scored on its determinant, its status and its trigger."""
