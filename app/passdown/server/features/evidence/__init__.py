"""Apparatus, observations, and whether a cited observation still applies."""
