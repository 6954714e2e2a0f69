"""Work that goes on in the background and reports through events."""

from collections.abc import Iterator
from queue import SimpleQueue

from .events import Done, Event, Failure


class Task:
    """Its events always end with exactly one Done or Failure. Read them from one thread."""

    def __init__(self) -> None:
        self.busy = False  # until the last event has been read
        self._events: SimpleQueue[Event] = SimpleQueue()

    def poll(self) -> list[Event]:
        """The events so far. Never blocks."""
        return [self._next() for _ in range(self._events.qsize())]

    def events(self) -> Iterator[Event]:
        """Every event up to the last one, waiting for each."""
        while self.busy:
            yield self._next()

    def _next(self) -> Event:
        event = self._events.get()
        if isinstance(event, Done | Failure):
            self.busy = False
        return event
