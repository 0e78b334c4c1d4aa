"""Rows of metrics on disk: metrics.csv is the record, and TensorBoard's file is made from it."""

import contextlib
import csv
import io
import os
from pathlib import Path

from common.runs.folder import RunFolder
from common.runs.metrics import COLUMNS, COUNTERS, Row
from common.storage import CannotWrite, DamagedFile, write_text


def _cell(text: str | None) -> float | None:
    return float(text) if text else None


def read_rows(path: Path) -> list[Row]:
    """Leaves out a last line that a crash cut short. Columns newer than the file are blank."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    try:
        return [
            {name: _cell(line[name] if name in COUNTERS else line.get(name)) for name in COLUMNS}
            for line in lines
        ]
    except (KeyError, ValueError, csv.Error) as error:
        raise DamagedFile(
            f"{path} is damaged at line {lines.line_num}. Mend or remove it."
        ) from error


def _line(row: Row) -> str:
    values = (row[name] for name in COLUMNS)
    cells = ("" if v is None else f"{v:.0f}" if v == int(v) else f"{v:.6g}" for v in values)
    return ",".join(cells) + "\n"


def _tag(name: str) -> str:
    group = "score" if name.endswith("_score") else "count" if name in COUNTERS else "train"
    return f"{group}/{name.removesuffix('_score')}"


class MetricsLog:
    """Opening it drops the rows past `steps`, which a resumed run is about to write again."""

    def __init__(self, folder: RunFolder, steps: int) -> None:
        from tensorboard.summary import Writer  # Slow to import, and readers do without.

        self._table = folder.metrics
        rows = read_rows(self._table) if self._table.exists() else []
        rows = [row for row in rows if (row["steps"] or 0) <= steps]
        write_text(self._table, ",".join(COLUMNS) + "\n" + "".join(map(_line, rows)))
        for stale in folder.tensorboard.glob("events.out.tfevents.*"):
            stale.unlink()
        self._folder, self._writer = folder.tensorboard, Writer(str(folder.tensorboard))
        self._write_scalars(rows)

    def append(self, row: Row) -> None:
        with self._table.open("a", encoding="utf-8", newline="") as file:
            file.write(_line(row))
        self._write_scalars([row])

    def sync(self) -> None:
        """Call before a checkpoint, which must never be ahead of the rows."""
        with self._table.open("ab") as file:
            os.fsync(file.fileno())

    def close(self) -> None:
        with contextlib.suppress(Exception):  # Every row was flushed, or its failure reported.
            self._writer.close()

    def _write_scalars(self, rows: list[Row]) -> None:
        try:
            for row in rows:
                for name, value in row.items():
                    if value is not None and name != "steps":
                        self._writer.add_scalar(_tag(name), value, int(row["steps"] or 0))
            self._writer.flush()
        except Exception as error:  # The kind depends on whether TensorFlow is loaded.
            raise CannotWrite(f"Cannot write in {self._folder}: {error}.") from error
