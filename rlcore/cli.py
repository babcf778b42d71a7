"""The `rlcore` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from rlcore import __version__


def _refresh(options: argparse.Namespace) -> None:
    from nbclient.exceptions import CellExecutionError

    from rlcore.refresh import executed, is_committed

    paths: list[Path] = options.notebooks or sorted(Path("notebooks").glob("*.ipynb"))
    if not paths:
        raise ValueError("no notebooks/ here: run this at the top of the clone, or name the files")
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    if not options.force and (changed := [str(path) for path in paths if not is_committed(path)]):
        raise ValueError(
            f"{', '.join(changed)}: uncommitted changes may be somebody's work. "
            "Commit them, or pass --force"
        )
    for path, before in texts.items():
        try:
            after = executed(path)
        except CellExecutionError as error:
            raise ValueError(f"{path} was kept: {error.ename}: {error.evalue}") from None
        if path.read_text(encoding="utf-8") != before:
            raise ValueError(f"{path} was kept: it was saved while it ran")
        if after != before:
            path.write_text(after, encoding="utf-8", newline="\n")
        print(f"{path} {'is up to date' if after == before else 'was refreshed'}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rlcore", description="Live lessons on bandits and Monte Carlo methods."
    )
    parser.add_argument("--version", action="version", version=f"rlcore {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    refresh = commands.add_parser("refresh", help="run notebooks and store their outputs")
    refresh.add_argument("notebooks", nargs="*", type=Path, help="default: all in notebooks/")
    refresh.add_argument("--force", action="store_true", help="even with uncommitted changes")
    refresh.set_defaults(command=_refresh)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except (ValueError, OSError) as error:
        print(f"rlcore: {error}", file=sys.stderr)
        return 1
    return 0
