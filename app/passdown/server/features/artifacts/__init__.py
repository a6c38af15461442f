"""Handoff files that are published in the log."""
