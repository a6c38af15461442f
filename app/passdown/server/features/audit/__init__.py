"""Reading the log: lists, the live feed, past holders and withdrawals."""
