"""Areas: how many are inside, from those who came in and went out over lines. Times here are milliseconds."""
