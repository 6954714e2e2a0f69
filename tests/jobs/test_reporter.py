import pytest

from splatsmith.addon.jobs.events import Paused, Progress
from splatsmith.addon.jobs.reporter import Reporter, Stopped


class ClockedReporter(Reporter):
    now = 0.0

    def clock(self):
        return self.now


def test_progress_is_thinned_but_ends_complete():
    events = []
    reporter = ClockedReporter(events.append)
    for done in range(1, 1001):
        reporter.now = done / 1000
        reporter.progress(done, 1000)
    assert 5 < len(events) < 15
    assert events[0].seconds_left is None
    assert events[-1] == Progress(1000, 1000, 0)


def test_time_left_follows_the_recent_pace():
    events = []
    reporter = ClockedReporter(events.append)
    for done in range(1, 201):
        reporter.now += 1 if done < 100 else 3
        reporter.progress(done, 300)
    assert events[-1].seconds_left == pytest.approx(300)


def test_stop_ends_a_pause():
    events = []

    def stop_once_paused(event):
        events.append(event)
        reporter.stopping = True

    reporter = Reporter(stop_once_paused)
    reporter.pausing = True
    assert not reporter.keep_going()
    assert events == [Paused(True), Paused(False)]
    with pytest.raises(Stopped):
        reporter.progress_or_stop(1, 2)
