"""Answers to actions, to queries, and to requests for the game's data."""
