"""The task `labels`: one label or several for a whole sentence, note or patient."""
