"""The order of work, and handing out what is ready."""
