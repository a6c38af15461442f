"""Keeping secrets out of a log from which nothing can be erased."""
