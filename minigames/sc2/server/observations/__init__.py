"""A simulated game as the protocol's observation."""
