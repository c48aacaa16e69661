"""Tracks, events and configuration in a database."""
