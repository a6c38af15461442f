"""Participants, their names, and signing in."""
