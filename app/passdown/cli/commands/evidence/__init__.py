"""Commands for apparatus, observations and tasks."""
