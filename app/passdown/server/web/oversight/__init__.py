"""The pages about the whole workspace, as opposed to one thread."""
