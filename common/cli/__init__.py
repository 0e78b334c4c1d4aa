"""What the commands share: flags, messages and signals."""
