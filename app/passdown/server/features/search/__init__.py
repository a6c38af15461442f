"""Finding threads and artifacts by their words."""
