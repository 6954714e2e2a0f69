"""Finding the camera poses of photos or a video, as an ordinary COLMAP folder.

pipeline.py runs in the caller's process. process.py, and all that it imports, run beside pycolmap in another.
"""

from .pipeline import solve
from .progress import Report
from .source import Source, find_source
from .workspace import folder_for, solved_notes

__all__ = ["Report", "Source", "find_source", "folder_for", "solve", "solved_notes"]
