"""What the games are: maps, functions, action tables, geometry and seeds."""
