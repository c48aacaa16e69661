"""Snapshots and clips of alarms."""
