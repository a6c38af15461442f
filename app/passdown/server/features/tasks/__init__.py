"""Prediction tasks, with their tools and scores."""
