"""What a student needs to run the site's notebooks: on a laptop, on Colab or on Binder."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

from rlcore import __version__
from rlcore.commands import colab, lessons

WHEEL = f"rlcore-{__version__}-py3-none-any.whl"
SOURCE_ENDINGS = (".py", ".js", ".css", ".j2", ".md", ".typed")
BINDER = {
    "runtime.txt": "python-3.11\n",
    # In the JupyterLab of Binder's base image, widgets can freeze.
    "requirements.txt": f"./{WHEEL}\ngymnasium\njupyterlab>=4.7\nnotebook>=7.7\n",
    # A session sees all the cores of its host, but may use only one.
    "start": '#!/usr/bin/env bash\nexport OMP_NUM_THREADS=1\nexec "$@"\n',
}


def files(paths: list[Path], repository: str | None) -> dict[str, bytes]:
    """By their names in the site. Colab can fetch the wheel only from a known address."""
    on_github = repository is not None and repository.startswith("https://github.com/")
    source = f"{str(repository).removesuffix('.git')}/raw/HEAD/{WHEEL}" if on_github else WHEEL
    found = {f"binder/{name}": text.encode() for name, text in BINDER.items()}
    for path in paths:
        found[f"notebooks/{path.name}"] = path.read_bytes()
        found[f"colab/{path.name}"] = colab.copy(path, source).encode()
    return found | {WHEEL: _wheel()}


def _wheel() -> bytes:
    """The package that is running. No tool can build this, since it may have no source folder."""
    package, stem = lessons.PACKAGE, f"rlcore-{__version__}"
    contents = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.suffix in SOURCE_ENDINGS and ".ipynb_checkpoints" not in path.parts
    }
    for lesson in lessons.shipped():
        if lesson.stem in lessons.PUBLIC:
            contents[f"rlcore/lessons/{lesson.name}"] = lessons.original(lesson).encode()
    setting = b'{"ServerApp": {"jpserver_extensions": {"rlcore.saving": true}}}'
    contents[f"{stem}.data/data/etc/jupyter/jupyter_server_config.d/rlcore.json"] = setting
    about = f"Metadata-Version: 2.1\nName: rlcore\nVersion: {__version__}\n"
    for key in ("Requires-Python", "Provides-Extra", "Requires-Dist"):
        about += "".join(f"{key}: {x}\n" for x in metadata.metadata("rlcore").get_all(key, []))
    descriptions = {
        "METADATA": about,
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\nrlcore = rlcore.commands:main\n",
    }
    contents |= {f"{stem}.dist-info/{name}": text.encode() for name, text in descriptions.items()}
    record_name, record = f"{stem}.dist-info/RECORD", ""
    for name, content in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    contents[record_name] = f"{record}{record_name},,\n".encode()
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()
