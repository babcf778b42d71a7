"""What goes into the source archive, the wheel and the Binder image."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from rlcore import __version__
from tests.support import ROOT, SHIPPED

PRIVATE_FILES = [
    "instructors/assignments/seed.txt",
    "instructors/assignments/gradebook.db",
    "instructors/assignments/submitted/ann/drift/drift.ipynb",
    "instructors/assignments/submitted/ann/rlcore/agent.py",
    "instructors/assignments/submitted/ann/README.md",
    "marks.csv",
    "notebooks/07_exam.ipynb",
    "notebooks/lab.csv",
    "notebooks/.ipynb_checkpoints/01_bandits-checkpoint.ipynb",
    "rlcore/marks.csv",
    "rlcore/.ipynb_checkpoints/saving-checkpoint.py",
]


def python(folder, *words, **options):
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def build(folder, kind):
    python(folder, "-m", "hatchling", "build", "--target", kind)
    (archive,) = (folder / "dist").glob("*.whl" if kind == "wheel" else "*.tar.gz")
    return archive


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A clone in which a class has been marked. Gives it, and the package's own files."""
    pytest.importorskip("hatchling", reason="hatchling is not installed")
    folder = tmp_path_factory.mktemp("clone")
    caches = shutil.ignore_patterns("__pycache__", ".*")
    for name in ("rlcore", "notebooks"):
        shutil.copytree(ROOT / name, folder / name, ignore=caches)
    for name in ("pyproject.toml", "README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / name, folder)
    package = {name for name in files_in(folder) if name.startswith("rlcore/")}
    for name in PRIVATE_FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("private")
    return folder, package


@pytest.fixture(scope="module")
def unpacked_source(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    with tarfile.open(build(clone[0], "sdist")) as archive:
        for member in archive:
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder / f"rlcore-{__version__}"


def test_the_source_archive_holds_the_package_and_the_lessons_alone(clone, unpacked_source):
    expected = clone[1] | {f"notebooks/{path.name}" for path in SHIPPED}
    expected |= {"pyproject.toml", "README.md", "CHANGELOG.md", "PKG-INFO"}
    assert {name for name in files_in(unpacked_source) if not name.startswith("dist/")} == expected


def test_the_wheel_holds_the_package_and_the_lessons_alone(clone):
    with zipfile.ZipFile(build(clone[0], "wheel")) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    expected = clone[1] - {"rlcore/jupyter_server.json"}
    expected |= {f"rlcore/lessons/{path.name}" for path in SHIPPED}
    expected |= {f"rlcore-{__version__}.data/data/etc/jupyter/jupyter_server_config.d/rlcore.json"}
    assert names == expected


@pytest.mark.full
@pytest.mark.parametrize("source", ["source archive", "git"])
def test_the_installed_package_works_outside_the_clone(source, unpacked_source, tmp_path):
    if source == "source archive":
        package = build(unpacked_source, "wheel")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git clone")
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    python(tmp_path, "-m", "pip", "install", *offline, "--target", "site", package)
    assert list((tmp_path / "site").glob("*/rlcore*"))  # the command's script

    def rlcore(*words):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return python(tmp_path, "-m", "rlcore", *words, env=environment)

    assert rlcore("--version").split() == ["rlcore", __version__]
    assert "present" in rlcore("--help")
    assert rlcore("links", "https://github.com/uni/rl").count("\n") == 7
    assert str(tmp_path / "site") in rlcore("export", "html", "6", "--no-answers", "--to", "out")
    rlcore("lab", "--no-launch")
    assert files_in(tmp_path / "rlcore-lessons") == {path.name for path in SHIPPED}


def test_the_binder_image_leaves_out_the_solutions_and_their_history():
    lines = (ROOT / "binder" / ".dockerignore").read_text(encoding="utf-8").splitlines()
    left_out = {line for line in lines if not line.startswith("#")}
    assert left_out >= {"instructors", "tests", ".git"}
    assert left_out.isdisjoint({"rlcore", "notebooks", "binder"})
