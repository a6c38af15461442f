"""An example feature, which a test copies into the server: a participant bookmarks a thread."""
