"""The controller: actions to pysc2 calls, and frames to observations, on either backend."""
