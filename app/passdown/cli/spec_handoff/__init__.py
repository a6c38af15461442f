"""The `spec-handoff` command."""
