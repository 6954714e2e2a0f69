"""What went wrong with the splats of another engine's frame, which only an interrupt can stop."""

import signal
import sys
from queue import SimpleQueue

import bpy

_waiting: SimpleQueue[str] = SimpleQueue()
interrupting = False  # under -a and -f, where nobody watches


def complain(text: str) -> None:
    """From any thread."""
    print(f"Splatsmith: Error: {text}", file=sys.stderr, flush=True)
    if interrupting:
        signal.raise_signal(signal.SIGINT)  # Blender then saves no frame, and exits with a failure
    elif not bpy.app.background:
        _waiting.put(text)


def show() -> None:
    """From the main thread. Cheap to call often."""
    if _waiting.empty():
        return
    lines = dict.fromkeys(_waiting.get() for _ in range(_waiting.qsize()))
    manager = bpy.context.window_manager

    def draw(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
        for line in lines:
            menu.layout.label(text=line, translate=False)

    if manager.windows:
        with bpy.context.temp_override(window=manager.windows[-1]):
            manager.popup_menu(draw, title="The splats were not rendered", icon="ERROR")
