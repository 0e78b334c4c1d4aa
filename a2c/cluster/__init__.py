"""Training on Ray. Only this package imports it, and only when asked to. See docs/cluster.md."""
