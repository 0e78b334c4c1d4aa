"""The unit-list networks' inputs, computed from an observation without weights."""
