"""Notices a camera that is covered, moved, defocused or too dark."""
