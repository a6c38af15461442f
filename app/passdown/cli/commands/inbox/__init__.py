"""Catching up with what has happened."""
