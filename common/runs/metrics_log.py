"""Rows of metrics on disk: metrics.csv is the record, and TensorBoard's file is made from it."""

import contextlib
import csv
import io
import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from common.runs.folder import RunFolder
from common.runs.metrics import COLUMNS, COUNTERS, MAX_OWN_METRICS, Row
from common.storage import CannotWrite, DamagedFile, write_text
from minigames.errors import UserError

log = logging.getLogger("sc2-a2c")


def read_rows(path: Path) -> list[Row]:
    """Leaves out a last line that a crash cut short. Columns newer than the file are blank."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    try:
        names = [*COLUMNS, *filter(None, lines.fieldnames or ())]
        cells = ({n: line[n] if n in COUNTERS else line.get(n) for n in names} for line in lines)
        return [{name: float(cell) if cell else None for name, cell in c.items()} for c in cells]
    except (KeyError, ValueError, csv.Error) as error:
        raise DamagedFile(
            f"{path} is damaged at line {lines.line_num}. Mend or remove it."
        ) from error


def _lines(rows: Iterable[Row], columns: Sequence[str]) -> str:
    def cell(value: float | None) -> str:
        return "" if value is None else f"{value:.0f}" if value % 1 == 0 else f"{value:.6g}"

    return "".join(",".join(cell(row.get(name)) for name in columns) + "\n" for row in rows)


def _tag(name: str) -> str:
    if name not in COLUMNS:
        return f"own/{name}"
    group = "score" if name.endswith("_score") else "count" if name in COUNTERS else "train"
    return f"{group}/{name.removesuffix('_score')}"


class MetricsLog:
    """Opening it drops the rows past `steps`, which a resumed run is about to write again.

    A spreadsheet may lock the file. Rows then wait as `unwritten`, and checkpoints hold them.
    """

    def __init__(self, folder: RunFolder, steps: int, unwritten: Sequence[Row] = ()) -> None:
        from tensorboard.summary import Writer  # Slow to import, and readers do without.

        self._table = folder.metrics
        rows = read_rows(self._table) if self._table.exists() else []
        first_lost = (unwritten[0]["steps"] or 0) if unwritten else steps + 1
        self.rows = [*(row for row in rows if (row["steps"] or 0) < first_lost), *unwritten]
        self._written, self._warned = len(self.rows) - len(unwritten), False
        self._columns = list(dict.fromkeys([*COLUMNS, *(n for row in self.rows for n in row)]))
        self._header_is_stale = True
        self._write()
        for stale in folder.tensorboard.glob("events.out.tfevents.*"):
            stale.unlink()
        self._folder, self._writer = folder.tensorboard, Writer(str(folder.tensorboard))
        self._write_scalars(self.rows)

    @property
    def unwritten(self) -> list[Row]:
        return self.rows[self._written :]

    def append(self, row: Row) -> None:
        if new := [name for name in row if name not in self._columns]:
            if len(self._columns) + len(new) > len(COLUMNS) + MAX_OWN_METRICS:
                raise UserError(f"A run can log at most {MAX_OWN_METRICS} metrics of your own.")
            self._columns, self._header_is_stale = self._columns + new, True
        self.rows.append(row)
        self._write()
        self._write_scalars([row])

    def sync(self) -> None:
        """Call before a checkpoint, which must never be ahead of the rows."""
        self._write()
        with contextlib.suppress(OSError), self._table.open("ab") as file:
            os.fsync(file.fileno())

    def close(self) -> None:
        with contextlib.suppress(Exception):  # Every row was flushed, or its failure reported.
            self._writer.close()

    def _write(self) -> None:
        try:
            if self._header_is_stale:
                header = ",".join(self._columns) + "\n"
                write_text(self._table, header + _lines(self.rows, self._columns))
            else:
                with self._table.open("a", encoding="utf-8", newline="") as file:
                    file.write(_lines(self.unwritten, self._columns))
            self._written, self._header_is_stale = len(self.rows), False
        except OSError, CannotWrite:
            self._header_is_stale = True  # Part of a line may have been written.
            if not self._warned:
                log.warning(
                    "Cannot write %s. Is it open in another program? Its rows are kept, and are"
                    " written as soon as that works, or by --resume.",
                    self._table,
                )
            self._warned = True

    def _write_scalars(self, rows: list[Row]) -> None:
        try:
            for row in rows:
                for name, value in row.items():
                    if value is not None and name != "steps":
                        self._writer.add_scalar(_tag(name), value, int(row["steps"] or 0))
            self._writer.flush()
        except Exception as error:  # The kind depends on whether TensorFlow is loaded.
            raise CannotWrite(f"Cannot write in {self._folder}: {error}.") from error
