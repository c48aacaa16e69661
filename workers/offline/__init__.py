"""The pipeline on files: `analyze` and `replay`, and what they read and write."""
