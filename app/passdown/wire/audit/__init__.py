"""The log: reading it, proving it and keeping it in files."""
