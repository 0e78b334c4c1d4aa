"""Tests of minigames/."""
