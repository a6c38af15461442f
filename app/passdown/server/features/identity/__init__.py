"""Workspaces, participants, their tokens, and signing in to the pages."""
