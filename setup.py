"""A shim for old tools. The metadata is in pyproject.toml."""

from setuptools import setup

setup()
