"""Writing a file whole or not at all, and saying why it failed."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from regreport.errors import OutputError


def reason(error: OSError) -> str:
    # Windows' own text tells a file that is open from one that is forbidden, which share an errno.
    return os.strerror(error.errno) if error.errno and not hasattr(error, "winerror") else error.strerror or str(error)


def cannot_write(place: str | Path, error: OSError, assurance: str = "") -> OutputError:
    full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
    remedy = "Free some space" if full else "Check the path and its permissions, and that no program has it open"
    remedy += f"; {assurance}." if assurance else "."
    return OutputError(str(place), f"Cannot write there ({reason(error)}).", remedy)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write, with the target's suffix, which takes the target's place once it is complete.

    It is beside the target: on Windows, a file moved out of a temporary folder stays private to its owner.
    """
    draft = target.with_name(f".regreport-{secrets.token_hex(8)}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise cannot_write(target, error) from None
    finally:
        with suppress(OSError):
            draft.unlink()
