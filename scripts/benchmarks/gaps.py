"""Every feature that was timed beside a peer or a floor, the worst first."""

from .bench import Bench, Skipped
from .results import Row

UNNOTICED_SECONDS = 0.1  # a shorter time counts as this, or a floor of microseconds would top the list


def ranked(rows: list[Row], clock: str) -> list[tuple[float, Row]]:
    gaps = [max(row[clock], UNNOTICED_SECONDS) / max(row[f"other_{clock}"], UNNOTICED_SECONDS) for row in rows]
    return sorted(zip(gaps, rows, strict=True), key=lambda pair: -pair[0])


def gaps(bench: Bench) -> None:
    latest = {(row["name"], row["size"]): row for row in bench.results.rows("timed", of_any_capture=True)}
    if not latest:
        raise Skipped("no feature has been timed yet")
    clock = "cpu_seconds" if bench.options.cpu_time else "seconds"
    for gap, row in ranked(list(latest.values()), clock):
        shown = {key: row[key] for key in ("size", clock, "beside", f"other_{clock}")}
        bench.results.add("gap", row["name"], **shown, gap=gap)
