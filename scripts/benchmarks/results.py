"""Rows of named tables, which go to the screen and to results.jsonl as soon as they are known."""

import json
from pathlib import Path
from typing import Any

from .catalogue import Options

type Row = dict[str, Any]

SKIPPED_STATUS = 77


class Results:
    def __init__(self, options: Options) -> None:
        self._path, self._run = Path(options.out, "results.jsonl"), options.started
        # Rows are compared only if they agree in these.
        self._conditions = {"capture": options.capture, "device": options.device, "max_size": options.max_size}
        self._heading: list[str] = []

    def add(self, table: str, name: str, **values: Any) -> None:
        with self._path.open("a", encoding="utf-8") as stream:
            print(
                json.dumps({"table": table, "name": name, **values, **self._conditions, "run": self._run}), file=stream
            )
        if self._heading != [table, *values]:
            self._heading = [table, *values]
            print(f"\n| {' | '.join(self._heading).replace('_', ' ')} |\n{'|---' * len(self._heading)}|")
        print(f"| {' | '.join(map(cell, [name, *values.values()]))} |", flush=True)

    def rows(self, table: str, of_any_capture: bool = False) -> list[Row]:
        """Of all runs under the same conditions, the oldest first."""
        wanted = {key: value for key, value in self._conditions.items() if key != "capture" or not of_any_capture}
        lines = self._path.read_text("utf-8").splitlines() if self._path.exists() else []
        return [row for row in map(json.loads, lines) if row["table"] == table and wanted.items() <= row.items()]

    def table(self, table: str) -> dict[str, list[Row]]:
        """For each name, the rows of the last run that gave any."""
        latest: dict[str, list[Row]] = {}
        for row in self.rows(table):
            latest[row["name"]] = [*(old for old in latest.get(row["name"], ()) if old["run"] == row["run"]), row]
        return latest


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)
