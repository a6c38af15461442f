"""Webhooks, which send notices to other programs and to chat."""
