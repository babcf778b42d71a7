"""Voilà runs the notebook and keeps its sliders live. The page beside this file makes the screens.

Voilà's own reveal.js template needs a network, and neither fits a screen nor survives an error.
"""

import html
import threading
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from nbformat.v4 import new_code_cell
from traitlets.config import Config
from voila.app import Voila

REHEARSAL = "__import__('rlcore.labs.rehearsal').labs.rehearsal"  # This binds no name.


def staged(notebook: Any, resources: Any, folder: Path | None) -> tuple[Any, Any]:
    """Voilà's copy of the notebook, with cells that choose the folder and rehearse the demo."""
    cells = [new_code_cell(f"__import__('os').chdir({str(folder)!r})")] if folder else []
    for cell in notebook.cells:
        cells.append(cell)
        if "demo" in cell.metadata:
            cells.append(new_code_cell(f"{REHEARSAL}.plan{cell.source, cell.metadata.demo}"))
    if any("demo" in cell.metadata for cell in cells):
        cells.append(new_code_cell(f"{REHEARSAL}.start()"))
    notebook.cells = cells
    return notebook, resources


class Projector(Voila):  # type: ignore[misc]
    def __init__(self, folder: Path | None) -> None:
        config = Config()
        config.VoilaExporter.preprocessors = [partial(staged, folder=folder)]
        config.VoilaExecutor.allow_errors = config.VoilaConfiguration.show_tracebacks = True
        super().__init__(config=config)

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        if self.voila_configuration.template == "lab":  # and not one that the user has chosen
            self.template_paths.insert(0, str(Path(__file__).parent))

    def launch_browser(self) -> None:
        """Voilà's own leaves the token out. It goes by way of a private file, since other users
        can read a command line."""
        url = f"{self.connection_url}?{urlencode({'token': self.identity_provider.token})}"
        page = Path(self.connection_dir, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">', "utf-8")
        with suppress(webbrowser.Error):  # There is none, and the address has been printed.
            browser = webbrowser.get(self.browser or None)
            threading.Thread(target=browser.open, args=[page.as_uri()], daemon=True).start()
