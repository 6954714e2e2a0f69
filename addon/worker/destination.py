"""Where a training run's files go, such that it never destroys better ones."""

import contextlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import files
from ..capture import Capture
from ..errors import InputError
from ..formats.ply import COLOUR
from ..formats.ply_compressed import is_compressed
from ..formats.ply_tables import column_names, read_tables


@dataclass(frozen=True)
class Destination:
    output: Path
    checkpoint: Path

    def unfinished(self, step: int) -> Path:
        """Where the result so far goes. Only a finished run replaces what is already at the output."""
        if not os.path.lexists(self.output):  # pathlib would raise if the drive has gone
            return self.output
        return files.unused(self.output.with_stem(f"{self.output.stem}.step{step}"))

    @contextlib.contextmanager
    def taken(self, resume: bool) -> Iterator[None]:
        """Keeps other runs out, and finds now what would otherwise go wrong after training."""
        with contextlib.ExitStack() as claim:
            try:
                self._check_output()
                was_killed = files.claim_file(self.checkpoint).exists()
                if not claim.enter_context(files.claimed(self.checkpoint)):
                    raise InputError(f"{self.output}: another run is training into it. Stop that, or choose another")
                if resume and self.output.exists() and not (self.checkpoint.is_file() or was_killed):
                    raise InputError(f"{self.checkpoint}: there is no such checkpoint; the run seems to have finished")
                files.clear_partials(self.output)
                files.clear_partials(self.checkpoint)
                files.probe(self.output)
            except FileExistsError as error:
                raise InputError(f"{self.output}: cannot be written: {error.filename} is not a folder") from error
            except OSError as error:
                raise InputError(f"{self.output}: cannot be written: {error.strerror}") from error
            yield

    def check_against(self, capture: Capture) -> None:
        """A capture's seed points may be splats, and so pass for an earlier result."""
        if capture.seed_file and self.output.exists() and capture.seed_file.samefile(self.output):
            raise InputError(f"{self.output}: holds the capture's seed points. Choose another output")

    def set_checkpoint_aside(self) -> Path | None:
        """Forgetting to resume must not cost the hours that a checkpoint may hold."""
        if not self.checkpoint.exists():
            return None
        files.move(self.checkpoint, earlier := files.unused(self._earlier_checkpoint))
        return earlier

    def _check_output(self) -> None:
        if self.output.is_dir():
            raise InputError(f"{self.output}: is a folder; name a .ply file to write")
        if self.output.suffix.lower() != ".ply":
            raise InputError(f"{self.output}: the output's name must end in .ply")
        with contextlib.suppress(FileNotFoundError):
            self._earlier_checkpoint.stat()  # the longest of our names may be too long
        if not self.output.exists():
            return
        status = self.output.stat()
        if not (os.access(self.output, os.W_OK) and status.st_mode & stat.S_IWUSR):  # root has access to everything
            raise InputError(f"{self.output}: cannot be written: it is read-only")
        if not self.output.is_file() or (status.st_size and not _holds_splats(self.output)):
            raise InputError(f"{self.output}: is not a splat file, so it is not replaced. Choose another output")

    @property
    def _earlier_checkpoint(self) -> Path:
        return self.output.with_name(f"{self.checkpoint.name}.earlier")


def _holds_splats(path: Path) -> bool:
    try:
        ply = read_tables(path)
    except InputError:
        return False
    return is_compressed(ply) or set(COLOUR) <= set(column_names(ply.vertices))
