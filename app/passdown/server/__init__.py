"""The server. `app.py` wires it together."""
