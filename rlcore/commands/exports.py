"""What all exports share: which notebooks, and a seal that tells our files from edited ones."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from rlcore import _files
from rlcore.commands import lessons

# An export holds this somewhere. In its file, the zeros become a checksum of the whole text.
SEAL = "rlcore export " + "0" * 16
_ANY_SEAL = re.compile("rlcore export [0-9a-f]{16}")


def chosen(names: list[str]) -> list[Path]:
    paths = list(dict.fromkeys(lessons.find(name).resolve() for name in names))
    for stem, count in Counter(path.stem.casefold() for path in paths).items():
        if count > 1:
            raise ValueError(f"{count} of these notebooks are named {stem}: export them apart")
    return paths or lessons.shipped()


def _sealed(text: str) -> str:
    checksum = hashlib.sha256(_ANY_SEAL.sub(SEAL, text).encode()).hexdigest()[:16]
    return _ANY_SEAL.sub(SEAL.rstrip("0") + checksum, text)


def _is_untouched(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    return bool(_ANY_SEAL.search(text)) and _sealed(text) == text


def write(texts: Mapping[str, str], folder: Path) -> None:
    """Write each text under its name. Only an export that nobody has changed is replaced."""
    folder, kept = lessons.at_home(folder), []
    with lessons.writing_to(folder):
        for name, text in texts.items():
            path = folder / name
            try:
                ours = path.is_file() and _is_untouched(path)
                _files.write(path, _sealed(text).encode(), replace=ours)
                print(f"wrote {path}")
            except FileExistsError:
                kept.append(name)
    if kept:
        raise ValueError(
            f"kept {', '.join(kept)} in {folder}, which may be somebody's work: "
            "move such files away, or export to another folder"
        )
