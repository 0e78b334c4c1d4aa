"""What the trainer, the scripts and the viewer share."""
