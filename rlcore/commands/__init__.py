"""The `rlcore` command: its options, and the function that each subcommand calls."""

import argparse
import importlib.util
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from rlcore import __version__
from rlcore.commands import colab, lessons, refresh, repository

__all__ = ["main"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rlcore", description="Live lessons on bandits and Monte Carlo methods."
    )
    parser.add_argument("--version", action="version", version=f"rlcore {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="copy the lessons to a folder and open JupyterLab",
        epilog="Options after -- go to JupyterLab.",
    )
    lab.add_argument(
        "folder", nargs="?", help="default: rlcore-lessons, or this folder if the lessons are here"
    )
    lab.add_argument("--no-launch", action="store_true", help="only copy")

    present = commands.add_parser(
        "present", help="show a lesson on a projector", epilog="Options after -- go to Voilà."
    )
    present.add_argument("lesson", help="a number, a name or a path, such as 5 or blackjack")

    export = commands.add_parser(
        "export", help="write lessons as a website, to print, or for Colab"
    )
    formats = export.add_subparsers(dest="format", required=True, metavar="FORMAT")
    copies = formats.add_parser("colab", help="notebooks that install this version of rlcore")
    pages = formats.add_parser("html", help="pages to print")
    site = formats.add_parser("site", help="a static website on which the labs work")
    for each in copies, pages, site:
        each.add_argument(
            "lessons", nargs="*", metavar="LESSON", help="a number, a name or a path; default: all"
        )
        each.add_argument("--to", type=Path, required=True, metavar="FOLDER")
    copies.add_argument(
        "--source", help="a repository's URL, or a wheel's URL or path; default: the git remote"
    )
    site.add_argument(
        "--title", default="Bandits and Monte Carlo reinforcement learning", help="of the site"
    )
    site.add_argument(
        "--repository",
        metavar="URL",
        help="the public repository that the folder will be pushed to, for Colab and Binder links",
    )
    pages.add_argument(
        "--answers",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="print the answers (the default), or leave them out",
    )
    pages.add_argument(
        "--tagged",
        action="store_true",
        help='with --no-answers: you confirm that every answer is in a fold or tagged "answer"',
    )

    links = commands.add_parser("links", help="print Binder and Colab badges for each lesson")
    links.add_argument("repository_url", nargs="?", help="default: the git remote")
    links.add_argument(
        "--colab",
        type=Path,
        default="colab",
        metavar="FOLDER",
        help="the repository's folder of copies for Colab; default: %(default)s",
    )

    store = commands.add_parser("refresh", help="run notebooks and store their outputs")
    store.add_argument("notebooks", nargs="*", type=Path, help="default: all in notebooks/")
    store.add_argument("--force", action="store_true", help="even with uncommitted changes")
    return parser


def _require(*modules: str) -> None:
    if not all(importlib.util.find_spec(module) for module in modules):
        packages = " ".join(modules).replace("_", "-")
        raise ValueError(f"this command needs an optional extra: python -m pip install {packages}")


def _run(options: argparse.Namespace, server_options: list[str]) -> None:
    if options.command == "lab":
        lessons.open_lab(options.folder, not options.no_launch, server_options)
    elif options.command == "present":
        path = lessons.find(options.lesson)
        lessons.read(path)  # Report a damaged file here, and not in the browser.
        _require("voila")
        from rlcore.commands import projector

        projector.serve(path, server_options)
    elif options.command == "links":
        print(repository.badges(options.repository_url, options.colab))
    elif options.command == "refresh":
        refresh.store(options.notebooks, options.force)
    elif options.format == "colab":
        colab.export(lessons.find_all(options.lessons), options.to, options.source)
    elif options.format == "site":
        paths = lessons.find_all(options.lessons or list(lessons.PUBLIC))
        _require("nbconvert", "math_core")
        from rlcore.commands.site import building

        building.export(paths, options.to, options.title, options.repository)
    else:
        if options.tagged and options.answers:
            raise ValueError("--tagged has no effect without --no-answers")
        paths = lessons.find_all(options.lessons)
        _require("nbconvert", "math_core")
        from rlcore.commands import handouts

        handouts.export(paths, options.to, options.answers, options.tagged)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every code page has the à of Voilà.
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words and words[0] in ("lab", "present") else len(words)
    options = _parser().parse_args(words[:end])
    try:
        _run(options, server_options=words[end + 1 :])
    except (ValueError, OSError) as error:
        print("rlcore:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rlcore: interrupted; no file is half written", file=sys.stderr)
        return 130
    return 0
