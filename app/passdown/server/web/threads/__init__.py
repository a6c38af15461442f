"""The pages on which people read, write and act on threads."""
