"""The REST API. It translates; no rule lives here."""
