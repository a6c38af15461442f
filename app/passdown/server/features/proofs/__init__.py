"""Checkpoints, proofs, and the files that hold a whole log."""
