"""The web pages. They translate; no rule lives here."""
