"""The settings, their defaults and their file."""
