"""Who acts at each step, who labels, and how the script's part fades. See docs/mixing.md."""
