"""The networks' inputs, computed from an observation without weights."""
