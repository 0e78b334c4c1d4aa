"""The simulator: one engine, and a small rules module for each map."""
