"""Tracks: new points go to a log, which is compacted into indexed blocks. Times here are milliseconds."""
