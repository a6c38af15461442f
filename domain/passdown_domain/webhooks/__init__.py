"""Webhooks: which there are, where they may send, what they send, and when they try again."""
