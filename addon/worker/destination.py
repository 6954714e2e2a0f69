"""Where a training run's files go, such that it never destroys better ones."""

import contextlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError


@dataclass(frozen=True)
class Destination:
    output: Path
    checkpoint: Path

    def unfinished(self, step: int) -> Path:
        """Where the result so far goes. Only a finished run replaces what is already at the output."""
        return self.output.with_stem(f"{self.output.stem}.step{step}") if self.output.exists() else self.output

    def check(self, resume: bool) -> None:
        """Finds now what would otherwise go wrong after training."""
        try:
            if self.output.is_dir():
                raise InputError(f"{self.output}: is a folder; name a .ply file to write")
            if self.output.suffix.lower() != ".ply":
                raise InputError(f"{self.output}: the output's name must end in .ply")
            if self.output.exists() and not os.access(self.output, os.W_OK):
                raise InputError(f"{self.output}: cannot be written: it is read-only")
            if resume and not self.checkpoint.is_file():
                raise InputError(f"{self.checkpoint}: there is no such checkpoint to resume from")
            self.output.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.output.parent).close()
            with contextlib.suppress(FileNotFoundError):
                self._earlier_checkpoint.stat()  # the longest of our names may be too long
        except FileExistsError as error:
            raise InputError(f"{self.output}: cannot be written: {error.filename} is not a folder") from error
        except OSError as error:
            raise InputError(f"{self.output}: cannot be written: {error.strerror}") from error

    def set_checkpoint_aside(self) -> Path | None:
        """Forgetting to resume must not cost the hours that a checkpoint may hold."""
        return self.checkpoint.replace(self._earlier_checkpoint) if self.checkpoint.exists() else None

    @property
    def _earlier_checkpoint(self) -> Path:
        return self.output.with_name(f"{self.checkpoint.name}.earlier")
