"""Notices things that are put down in a scene, or taken from it."""
