"""What people say about a thread: comments, questions and reviews."""
