"""Observations, runs, and the tasks that are scored against them."""
