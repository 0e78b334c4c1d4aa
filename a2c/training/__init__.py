"""The training loop, the learner, the recipes and validation."""
