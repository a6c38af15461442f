"""The operations of the clients, a module for each feature."""
