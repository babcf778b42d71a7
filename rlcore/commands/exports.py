"""Writing exported files. Each holds its own checksum, which shows whether it has been edited."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from rlcore import _files
from rlcore.commands import lessons

# Every export contains this text. `write` replaces the zeros with a checksum of the whole file.
BLANK_CHECKSUM = "rlcore export " + "0" * 16
_CHECKSUM = re.compile("rlcore export [0-9a-f]{16}")


def _with_checksum(text: str) -> str:
    checksum = hashlib.sha256(_CHECKSUM.sub(BLANK_CHECKSUM, text).encode()).hexdigest()[:16]
    return _CHECKSUM.sub(f"rlcore export {checksum}", text)


def _is_unedited_export(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    return bool(_CHECKSUM.search(text)) and _with_checksum(text) == text


def write(texts: Mapping[str, str], folder: Path) -> None:
    """Write each text under its file name. Only an export that nobody has edited is replaced."""
    folder = lessons.expand_home(folder)
    kept = []
    with lessons.writing_to(folder):
        for name, text in texts.items():
            path = folder / name
            replace = path.is_file() and _is_unedited_export(path)
            try:
                _files.write(path, _with_checksum(text).encode(), replace=replace)
                print(f"wrote {path}")
            except FileExistsError:
                kept.append(name)
    if kept:
        raise ValueError(
            f"kept {', '.join(kept)} in {folder}, which may be somebody's work: "
            "move such files away, or export to another folder"
        )
