"""The `/mcp` endpoint and what its tools do. It translates; no rule lives here."""
