"""Rows of metrics on disk: metrics.csv is the record, and TensorBoard's file is made from it."""

import csv
import io
import os
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from common.runs.folder import RunFolder
from common.runs.metrics import COLUMNS, Row
from common.storage import DamagedFile, write_text


def read_rows(path: Path) -> list[Row]:
    """Leaves out a last line that a crash cut short."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    try:
        return [
            {name: float(line[name]) if line[name] else None for name in COLUMNS} for line in lines
        ]
    except (KeyError, ValueError, csv.Error) as error:
        raise DamagedFile(
            f"{path} is damaged at line {lines.line_num}. Mend or remove it."
        ) from error


def _line(row: Row) -> str:
    values = (row[name] for name in COLUMNS)
    cells = ("" if v is None else f"{v:.0f}" if v == int(v) else f"{v:.6g}" for v in values)
    return ",".join(cells) + "\n"


def _event(row: Row) -> Event:
    event = Event(wall_time=time.time(), step=int(row["steps"] or 0))
    for name, value in row.items():
        if value is not None and name != "steps":
            group = (
                "score" if name.endswith("_score") else "count" if name in COLUMNS[:11] else "train"
            )
            event.summary.value.add(
                tag=f"{group}/{name.removesuffix('_score')}", simple_value=value
            )
    return event


class MetricsLog:
    """RunContext it drops the rows past `steps`, which a resumed run is about to write again."""

    def __init__(self, folder: RunFolder, steps: int) -> None:
        self._table = folder.metrics
        rows = read_rows(self._table) if self._table.exists() else []
        rows = [row for row in rows if (row["steps"] or 0) <= steps]
        write_text(self._table, ",".join(COLUMNS) + "\n" + "".join(map(_line, rows)))
        folder.tensorboard.mkdir(exist_ok=True)
        for stale in folder.tensorboard.glob("events.out.tfevents.*"):
            stale.unlink()
        self._events = folder.tensorboard / f"events.out.tfevents.{time.time_ns()}"
        # START makes a TensorBoard that is already watching forget what it read before.
        restart = Event(step=0, session_log=SessionLog(status=SessionLog.START))
        self._write_events([Event(file_version="brain.Event:2"), restart, *map(_event, rows)])

    def append(self, row: Row) -> None:
        with self._table.open("a", encoding="utf-8", newline="") as file:
            file.write(_line(row))
        self._write_events([_event(row)])

    def sync(self) -> None:
        """Call before a checkpoint, which must never be ahead of the rows."""
        with self._table.open("ab") as file:
            os.fsync(file.fileno())

    def _write_events(self, events: list[Event]) -> None:
        with self._events.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
