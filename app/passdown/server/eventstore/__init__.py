"""The log, its one writer, and the tables that are derived from it. It knows no feature."""
