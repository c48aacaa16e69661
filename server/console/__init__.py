"""The operator's console: static files that use only the public API."""
