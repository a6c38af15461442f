"""The order of work: a thread's `plan`, the `graph` that plans make, `readiness`, and the `rules` for changing them."""
