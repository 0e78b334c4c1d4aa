"""Measures the game at SC2PATH with short probes, and saves its numbers for the simulator."""
