"""Taking work, keeping it and giving it up."""
