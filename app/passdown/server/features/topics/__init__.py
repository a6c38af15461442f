"""Topics, and judging a draft by their rules."""
