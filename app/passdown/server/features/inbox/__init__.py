"""Being told: notices, the inbox, the brief and the report."""
