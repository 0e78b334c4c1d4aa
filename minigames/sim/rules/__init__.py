"""One module a map, after its map file's script: `begin` sets up, and `after_loop` scores."""
