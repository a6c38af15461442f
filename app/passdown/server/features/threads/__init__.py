"""Posts, replies, and how the work on them stands."""
