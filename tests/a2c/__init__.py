"""Tests of a2c/."""
