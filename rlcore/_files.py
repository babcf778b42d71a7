"""Every file that we write appears whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path


def write(path: Path, content: bytes, *, replace: bool) -> None:
    """Unless told to `replace` it, raise FileExistsError for a file that is there."""
    if replace:
        path = path.resolve()  # A link stays a link.
    elif os.path.lexists(path):
        raise FileExistsError(path)
    draft = path.with_name(f".rlcore-{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # A network drive may say only now that it is full.
        if not replace:
            path.touch(exist_ok=False)  # This cannot overwrite, even in a race.
        elif path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)
