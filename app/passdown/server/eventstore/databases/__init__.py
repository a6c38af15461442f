"""SQLite and PostgreSQL. All that differs between the two stands here."""
