"""Events, counts and tracks as files, written piece by piece. There is a module for each format."""
