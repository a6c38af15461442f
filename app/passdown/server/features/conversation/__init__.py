"""Comments, questions and reviews."""
