import importlib.util
import subprocess

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rlcore import __version__
from rlcore.commands import main
from rlcore.saving import WIDGET_VIEW
from tests.commands.test_refresh import commit
from tests.support import LESSONS

WHEEL = f"rlcore-{__version__}-py3-none-any.whl"
FROM_URL = ["--source", f"https://example.org/{WHEEL}"]


def first_cell(folder):
    return nbformat.read(folder / LESSONS[4].name, 4).cells[0].source


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A clone of the project, with no remote, as the working folder. Gives its commit."""
    (tmp_path / "rlcore").mkdir()
    (tmp_path / "rlcore" / "__init__.py").touch()
    commit(tmp_path)
    monkeypatch.chdir(tmp_path)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()


class TestColab:
    def test_a_copy_is_the_lesson_after_one_more_cell(self, tmp_path):
        assert main(["export", "colab", "--to", str(tmp_path), *FROM_URL]) == 0
        for lesson in LESSONS:
            copy, original = nbformat.read(tmp_path / lesson.name, 4), nbformat.read(lesson, 4)
            nbformat.validate(copy)
            assert copy.cells[0].source.endswith(f'--no-deps "{FROM_URL[1]}"')
            for new, old in zip(copy.cells[1:], original.cells, strict=True):
                assert new == old or new.cell_type == "markdown"
                assert not any(dead in new.source for dead in (".ipynb)", "Run All Cells"))

    def test_the_remote_is_pinned_to_this_commit_without_its_password(
        self, clone, tmp_path, capsys
    ):
        words = ["export", "colab", "5", "--to", "out"]
        assert main(words) == 1
        assert "no git remote to install from" in capsys.readouterr().err
        assert not (tmp_path / "out").exists()
        remote = "https://me:secret@github.com/uni/rl"
        subprocess.run(["git", "remote", "add", "origin", remote], check=True)
        assert main(words) == 0
        assert "push this commit" in capsys.readouterr().err
        assert f'"git+https://github.com/uni/rl.git@{clone}"' in first_cell(tmp_path / "out")

    @pytest.mark.parametrize(
        ("source", "installed"),
        [
            ("git@github.com:uni/rl.git", "git+https://github.com/uni/rl.git@{commit}"),
            ("git+https://github.com/uni/rl", "git+https://github.com/uni/rl.git@{commit}"),
            ("git+https://github.com/uni/rl@v2", "git+https://github.com/uni/rl@v2"),
            (f"my wheels/{WHEEL}", WHEEL),
        ],
    )
    def test_a_given_source(self, source, installed, clone, tmp_path):
        (tmp_path / "my wheels").mkdir()
        (tmp_path / "my wheels" / WHEEL).touch()
        assert main(["export", "colab", "5", "--to", ".", "--source", source]) == 0
        assert first_cell(tmp_path).endswith(f'"{installed.format(commit=clone)}"')

    @pytest.mark.parametrize(
        ("source", "message"),
        [
            ("https://example.org/rlcore-0.0.1-py3-none-any.whl", "a wheel of rlcore"),
            (WHEEL, "a wheel that exists"),
            (f"https://example.org/$HOME/{WHEEL}", "that a shell would read"),
            (f"https://me:secret@example.org/{WHEEL}", "no password"),
            ("rlcore", "must be a repository's"),
        ],
    )
    def test_a_bad_source_gets_one_line(self, source, message, clone, capsys):
        assert main(["export", "colab", "--to", "out", "--source", source]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
        assert "secret" not in line

    def test_only_an_untouched_export_is_replaced(self, tmp_path, capsys):
        words = ["export", "colab", "4", "5", "6", "--to", str(tmp_path), "--source"]
        assert main([*words, f"https://example.org/old/{WHEEL}"]) == 0
        edited, theirs = tmp_path / LESSONS[3].name, tmp_path / LESSONS[5].name
        edited.write_bytes(edited.read_bytes().replace(b"import numpy", b"import os, numpy"))
        theirs.write_bytes(LESSONS[5].read_bytes())
        before = edited.read_bytes(), theirs.read_bytes()
        assert main([*words, f"https://example.org/new/{WHEEL}"]) == 1
        assert f"kept {edited.name}, {theirs.name}" in capsys.readouterr().err
        assert (edited.read_bytes(), theirs.read_bytes()) == before
        assert "/new/" in first_cell(tmp_path)


@pytest.mark.skipif(not importlib.util.find_spec("math_core"), reason="needs the html extra")
class TestHtml:
    def page(self, folder, stem, *words):
        from bs4 import BeautifulSoup

        assert main(["export", "html", *words, "--to", str(folder)]) == 0
        return BeautifulSoup((folder / f"{stem}.html").read_text(encoding="utf-8"), "html.parser")

    def test_a_notebook_of_ones_own(self, tmp_path, capsys):
        (tmp_path / "dot.png").write_bytes(b"\x89PNG")
        text = r"# A &lt;b&gt; title" "\n" r"$\mathbb E$, $\nosuch$, ![A dot](dot.png), "
        text += "[five](05_blackjack.ipynb#x), [six](06_mc_control.ipynb)"
        cells = [new_markdown_cell(text), new_code_cell("'<script>'")]
        nbformat.write(new_notebook(cells=cells), tmp_path / "my notes.ipynb")
        page = self.page(tmp_path, "my notes", str(tmp_path / "my notes.ipynb"), "5")
        assert page.title.string == "A <b> title"
        assert page.math.get_text() == "𝔼"
        assert page.img["src"].startswith("data:image/png;base64,")
        assert [link["href"] for link in page.main.select("a")] == ["05_blackjack.html#x"]
        assert [link["href"] for link in page.nav.select("a")] == [
            "my%20notes.html",
            "05_blackjack.html",
        ]
        assert not page.select("script, b")
        complaints = capsys.readouterr().err
        assert "nosuch" in complaints
        assert "has no outputs" in complaints

    @pytest.mark.parametrize(
        ("definition", "use", "shown"),
        [
            (r"\newcommand{\R}{R_t}", r"\R", "Rt"),
            (r"\newcommand\Q{q} \newcommand{\Q}[1]{Q(#1)}", r"\Q{a}", "Q(a)"),
            (r"\renewcommand{\new}{n}", r"\new", "n"),
            (r"\DeclareMathOperator{\Var}{Var}", r"\Var", "Var"),
            (r"\DeclareMathOperator*{\argmax}{best}", r"\argmax", "best"),
        ],
    )
    def test_a_definition_holds_in_later_formulas(self, definition, use, shown, tmp_path):
        cells = [new_markdown_cell(f"${formula}$") for formula in (definition, use)]
        nbformat.write(new_notebook(cells=cells), tmp_path / "notes.ipynb")
        page = self.page(tmp_path, "notes", str(tmp_path / "notes.ipynb"))
        assert [formula.get_text() for formula in page.select("math")] == ["", shown]

    def test_a_page_shows_what_jupyterlab_shows(self, tmp_path, capsys):
        (tmp_path / "my fig.png").write_bytes(b"fig")
        cells = [
            new_markdown_cell("![x](attachment:image.png)", attachments={"image.png": picture})
            for picture in ({"image/png": "b25l"}, {"image/png": "dHdv"})
        ]
        cells += [
            new_markdown_cell("![x](my%20fig.png) [back](#First-part)\n\n## First part"),
            new_markdown_cell(r"$\newcommand{\E}{\mathbb{E}}$"),
            new_markdown_cell(r"$\E$"),
            new_code_cell("a_bar", outputs=[new_output("display_data", {WIDGET_VIEW: {}})]),
            new_code_cell("text", outputs=[new_output("stream", text="\x1b[1m<b>")]),
        ]
        nbformat.write(new_notebook(cells=cells), tmp_path / "notes.ipynb")
        page = self.page(tmp_path, "notes", str(tmp_path / "notes.ipynb"))
        assert [image["src"][-4:] for image in page.select("img")] == ["b25l", "dHdv", "Zmln"]
        assert page.select_one(page.main.a["href"]).string == "First part"
        assert page.select("math")[-1].get_text() == "𝔼"
        assert [output.get_text() for output in page.select(".output")] == ["<b>"]
        assert capsys.readouterr().err == ""
