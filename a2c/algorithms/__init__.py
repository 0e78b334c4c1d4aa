"""Pure functions of a rollout: returns, losses and normalisation."""
