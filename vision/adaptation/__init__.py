"""Learns one camera from its own footage."""
