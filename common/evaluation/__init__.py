"""The agent interface, scoring and replays."""
