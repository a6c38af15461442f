"""Commands that connect coding agents and their working copies."""
