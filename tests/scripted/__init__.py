"""Tests of scripted/."""
