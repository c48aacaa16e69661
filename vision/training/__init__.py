"""Labelled pictures in, models out."""
