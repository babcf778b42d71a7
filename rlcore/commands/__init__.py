"""The `rlcore` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from rlcore import __version__
from rlcore.commands import colab, handout, lessons, links, present, refresh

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
        help="show a lesson on a projector",
        epilog="Options after -- go to Voilà.",
    )
    show.add_argument("lesson", help="a number, a name or a path, such as 5 or blackjack")
    show.set_defaults(run=lambda o, rest: present.serve(o.lesson, rest))

    export = commands.add_parser("export", help="write lessons for Colab, or as pages to print")
    formats = export.add_subparsers(required=True, metavar="FORMAT")
    copies = formats.add_parser("colab", help="notebooks that install this version of rlcore")
    pages = formats.add_parser("html", help="pages that need no network")
    for each in copies, pages:
        each.add_argument(
            "lessons", nargs="*", metavar="LESSON", help="a number, a name or a path; default: all"
        )
        each.add_argument("--to", type=Path, required=True, metavar="FOLDER")
    copies.add_argument(
        "--source", help="a repository's URL, or a wheel's URL or path; default: the git remote"
    )
    copies.set_defaults(run=lambda o, _: colab.export(o.lessons, o.to, o.source))
    pages.add_argument(
        "--answers",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="print the folded answers (the default), or leave them out",
    )
    pages.set_defaults(run=lambda o, _: handout.export(o.lessons, o.to, o.answers))

    badges = commands.add_parser("links", help="print Binder and Colab badges for each lesson")
    badges.add_argument("repository_url", nargs="?", help="default: the git remote")
    badges.add_argument(
        "--colab",
        type=Path,
        default="colab",
        metavar="FOLDER",
        help="the repository's folder of copies for Colab; default: %(default)s",
    )
    badges.set_defaults(run=lambda o, _: print(links.badges(o.repository_url, o.colab)))

    store = commands.add_parser("refresh", help="run notebooks and store their outputs")
    store.add_argument("notebooks", nargs="*", type=Path, help="default: all in notebooks/")
    store.add_argument("--force", action="store_true", help="even with uncommitted changes")
    store.set_defaults(run=lambda o, _: refresh.store(o.notebooks, o.force))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every code page has the à of Voilà.
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words and words[0] in ("lab", "present") else len(words)
    options = _parser().parse_args(words[:end])
    try:
        options.run(options, words[end + 1 :])
    except (ValueError, OSError) as error:
        print("rlcore:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rlcore: interrupted; no file is half written", file=sys.stderr)
        return 130
    return 0
