"""Every score in the docs, from one command that can be stopped and started again."""
