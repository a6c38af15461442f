"""Bringing in another tracker's backlog, through the public API.

`sources` finds the reader for a path, and each reader gives the same `items`. `posts` and `edges` work out what those
become, and `writing` alone talks to the server.
"""
