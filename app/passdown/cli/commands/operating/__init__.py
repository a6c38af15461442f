"""Commands for whoever runs a server. Most open the database themselves."""
