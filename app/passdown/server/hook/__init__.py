"""The server's side of `passdown-hook`."""
