"""The game that the server is running: its state, its score and its replay."""
