"""Writing a file whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_OWN_FILES = "/proc/self/fd"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` if the block finishes."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        mode = None
        with suppress(FileNotFoundError):
            mode = os.stat(path).st_mode
        if mode is not None and not stat.S_ISREG(mode):
            with open(path, "wb") as stream:  # A pipe or a device cannot be replaced.
                yield stream
            return
        with _new_file(temporary, mode) as stream:
            yield stream
        temporary.replace(target)
    except OSError as error:
        if error.strerror and error.filename in (None, str(temporary), temporary):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def _new_file(path: Path, mode: int | None) -> Iterator[BinaryIO]:
    """On Linux the file gets its name only once written, so that no kill leaves rows behind."""
    unnamed = None
    if sys.platform == "linux" and os.path.isdir(_OWN_FILES):
        with suppress(OSError):  # Not every file system can do this.
            unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    with open(path if unnamed is None else unnamed, "wb") as stream:
        if mode is not None:
            os.chmod(path if unnamed is None else unnamed, stat.S_IMODE(mode))
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
        if unnamed is not None:
            # Given a src_dir_fd, Python calls linkat, which follows the link in /proc.
            os.link(f"{_OWN_FILES}/{unnamed}", path, src_dir_fd=unnamed)
