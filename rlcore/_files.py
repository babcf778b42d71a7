"""Writing a file so that it appears whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
from pathlib import Path


def write(path: Path, content: bytes, *, replace: bool) -> None:
    """Write a temporary file, and rename it to `path`.

    If `path` exists and `replace` is false, raise FileExistsError.
    """
    if replace:
        path = path.resolve()  # Replace the target of a symbolic link, not the link.
    else:
        _require_absent(path)
    temporary = path.with_name(f".rlcore-{secrets.token_hex(4)}")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # A network drive may report only now that it is full.
        if not replace:
            _require_absent(path)  # Another program may have made it while we were writing.
        elif path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    except OSError as error:
        # The message should name the user's file, not the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _require_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
