"""A job's client on whose clock nothing depends on the machine's speed."""

from splatsmith.addon.jobs import reporter as reporting
from splatsmith.addon.jobs.events import Stage


class Client(reporting.Reporter):
    """Stops the job at a given step. On its clock, a step takes a second and all else no time."""

    def __init__(self, stop_at=None):
        super().__init__(self.receive)
        self.events, self.step, self.stop_at = [], 0, stop_at

    def receive(self, event):
        self.events.append(event)

    def progress(self, done, total):
        if Stage(reporting.TRAINING_STAGE) in self.events:
            self.step = done
            self.stopping = done == self.stop_at
        super().progress(done, total)

    def clock(self):
        return self.step

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]
