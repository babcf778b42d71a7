"""The `rlcore` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from rlcore import __version__
from rlcore.commands import lessons, links, present, refresh

__all__ = ["main"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rlcore", description="Live lessons on bandits and Monte Carlo methods."
    )
    parser.add_argument("--version", action="version", version=f"rlcore {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="copy the lessons to a folder and open JupyterLab",
        epilog="Options after -- go to JupyterLab.",
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, default="rlcore-lessons", help="default: %(default)s"
    )
    lab.add_argument("--no-launch", action="store_true", help="only copy")
    lab.set_defaults(run=lambda o, rest: lessons.open_lab(o.folder, not o.no_launch, rest))

    show = commands.add_parser(
        "present",
        help="serve a lesson's labs for a projector",
        epilog="Options after -- go to Voilà.",
    )
    show.add_argument("lesson", help="a number or a name, such as 5 or blackjack")
    show.set_defaults(run=lambda o, rest: present.serve(o.lesson, rest))

    badges = commands.add_parser("links", help="print a Binder badge for each lesson")
    badges.add_argument("repository_url", nargs="?", help="default: the git remote")
    badges.set_defaults(run=lambda o, _: print(links.badges(o.repository_url)))

    store = commands.add_parser("refresh", help="run notebooks and store their outputs")
    store.add_argument("notebooks", nargs="*", type=Path, help="default: all in notebooks/")
    store.add_argument("--force", action="store_true", help="even with uncommitted changes")
    store.set_defaults(run=lambda o, _: refresh.store(o.notebooks, o.force))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words and words[0] in ("lab", "present") else len(words)
    options = _parser().parse_args(words[:end])
    try:
        options.run(options, words[end + 1 :])
    except (ValueError, OSError) as error:
        print(f"rlcore: {error}", file=sys.stderr)
        return 1
    return 0
