"""What the server's `/mcp` and `passdown mcp` share. It imports nothing of the server."""
