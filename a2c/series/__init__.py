"""A series is runs in folders side by side: one for each map, arm and point of a sweep."""

from a2c.series.running import begin_series, revise_series, run_series, series_status

__all__ = ["begin_series", "revise_series", "run_series", "series_status"]
