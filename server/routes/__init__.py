"""One module for each resource under /api/v1."""
