"""Decides whose work each downloaded notebook is, for `nbgrader zip_collect`."""

import os
import re
from functools import cached_property
from pathlib import Path

from nbgrader.plugins import FileNameCollectorPlugin

# Ann Lee_101_assignsubmission_file, as a folder or as the start of a file's name
MOODLE = re.compile(r"(?P<name>.*?)_(?P<number>\d+)_assignsubmission_file")
# wangwei_11_901_…, wangwei_LATE_11_901_… or anon_aB3dE_901_…, where 901 numbers the file
CANVAS = re.compile(
    r"(LATE_)?(?P<name>(?P<anonymous>anon)|[^_]*|\D+?)_(LATE_)?"
    r"(?P<number>(?(anonymous)[A-Za-z0-9]+|\d+))_\d+_"
)
# s1234_drift.ipynb
PLAIN = re.compile(r"(?P<name>\w[\w .@'-]*?)_(?P<rest>.*)")


class Collector(FileNameCollectorPlugin):
    """Gives each student's notebook the name of the assignment, whatever they called it."""

    def collect(self, submitted_file: str) -> dict[str, str] | None:
        path = Path(submitted_file)
        student = self.students.get(path)
        if student is None:
            return None
        own = [file for file, owner in self.students.items() if owner == student]
        named = [file for file in own if self.assignment.lower() in file.name.lower()]
        candidates = named or own
        if path not in candidates:
            return None
        if len(candidates) == 1:
            return {"student_id": student, "file_id": f"{self.assignment}.ipynb"}
        name = f"{self.assignment}-{candidates.index(path) + 1}.ipynb"
        self.log.warning(
            f"{student} handed in {len(candidates)} notebooks, and {path.name} is collected as "
            f"{name}. None is marked until you rename one to {self.assignment}.ipynb."
        )
        return {"student_id": student, "file_id": name}

    @property
    def assignment(self) -> str:
        return self.parent.coursedir.assignment_id

    @cached_property
    def students(self) -> dict[Path, str | None]:
        """The owner of each downloaded notebook, or None where its name does not tell."""
        app = self.parent
        root = Path(
            app.coursedir.root, app.downloaded_directory, self.assignment, app.extracted_directory
        )
        students = {}
        for download in sorted(root.iterdir()):
            files = sorted(download.rglob("*")) if download.is_dir() else [download]
            notebooks = [file for file in files if is_notebook(file.relative_to(root))]
            for notebook in notebooks:
                top = Path(os.path.commonpath([other.parent for other in notebooks]))
                students[notebook] = self.owner(notebook, root, top)
        return students

    def owner(self, notebook: Path, root: Path, top: Path) -> str | None:
        """`top` is the deepest folder that holds all the notebooks of the same zip file."""
        if self.named_regexp:
            match = re.match(self.named_regexp, str(notebook))
            return match["student_id"] if match else None

        # The platform names the outer parts of a path, and the student names the inner ones.
        # The first folder has the name of the zip file, which may look like one of Canvas's.
        *folders, file = notebook.relative_to(root).parts
        matches = [MOODLE.match(part) for part in [*folders, file]]
        matches += [CANVAS.match(part) for part in [*folders[1:], file]]
        for match in matches:
            if match:
                # The number keeps apart two students who have the same name.
                return re.sub(r"\W+", "_", f"{match['name']}_{match['number']}")

        match = PLAIN.match(file)
        if match and notebook.parent == top and self.assignment.lower() in match["rest"].lower():
            return match["name"]
        return None


def is_notebook(path: Path) -> bool:
    """Leaves out Jupyter's checkpoints, and the hidden files that macOS adds to a zip file."""
    return path.suffix == ".ipynb" and not any(part.startswith(".") for part in path.parts)
