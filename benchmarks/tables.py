"""What the benchmarks share: running the commands, and printing Markdown tables as they go."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def program(name: str, *arguments: object) -> list[str]:
    return [sys.executable, str(ROOT / f"{name}.py"), *map(str, arguments)]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")
