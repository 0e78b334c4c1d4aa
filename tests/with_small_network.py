"""Runs a program with the small network as the default: python with_small_network.py FILE ..."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from common.config.defaults import POLICIES

    POLICIES["attention"] = "tests.networks:Small"
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
