"""One folder for each feature. Imports run from routes to commands, to queries, to projections."""
