"""`rlcore present`. Voilà runs the notebook, and the page in this folder divides it into screens.

Voilà's own reveal.js template needs a network, does not fit cells to the screen, and stops at an
error.
"""

import asyncio
import html
import logging
import os
import threading
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from nbformat.v4 import new_code_cell
from tornado.web import HTTPError, authenticated
from traitlets.config import Config
from voila.app import Voila
from voila.static_file_handler import AllowListFileHandler
from voila.tornado.handler import TornadoVoilaHandler

from rlcore._websocket import send_at_once
from rlcore.commands import lessons


def serve(path: Path, options: list[str]) -> None:
    os.environ["RLCORE_NO_PROGRESS"] = "1"  # The page shows its own progress as it loads.
    os.environ.pop("JPY_SESSION_NAME", None)  # A lab would save in that notebook's folder.
    config = Config()
    config.Voila.auto_token = True  # Without a token, any local user could run code as you.
    config.VoilaExecutor.allow_errors = config.VoilaConfiguration.show_tracebacks = True
    if not any("preheat_kernel" in word for word in options):  # Its kernels wait with no page.
        config.VoilaConfiguration.multi_kernel_manager_class = KernelManager
    # A notebook runs in its own folder, but nothing should be saved among the shipped lessons.
    if path in lessons.shipped():
        config.VoilaExporter.preprocessors = [partial(_run_in, Path.cwd())]
    server = Projector.instance(config=config)
    server.log.addFilter(_is_worth_logging)
    server.launch_instance([str(path), *lessons.on_loopback("--Voila.ip", options)])


def _run_in(folder: Path, notebook: Any, resources: Any) -> tuple[Any, Any]:
    """Start Voilà's copy of the notebook with a change of folder."""
    notebook.cells.insert(0, new_code_cell(f"__import__('os').chdir({str(folder)!r})"))
    return notebook, resources


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """After an early reload, Voilà would report a dead kernel for each cell of the old page."""
    return "Kernel died" not in f"{record.msg} {record.exc_info}"


class KernelManager(AsyncMappingKernelManager):
    """Before it starts a kernel, it shuts down those that no page is connected to.

    A page asks for that itself when it is closed, but only if it has finished loading.
    """

    _starting = asyncio.Lock()

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        async with self._starting:
            for kernel in self.list_kernels():  # type: ignore[no-untyped-call]
                if not kernel["connections"]:
                    with suppress(HTTPError, KeyError):  # Its page may have asked first.
                        await self.shutdown_kernel(kernel["id"], now=True)  # type: ignore[no-untyped-call]
            return await super().start_kernel(**options)


class PageHandler(TornadoVoilaHandler):  # type: ignore[misc]
    """Sets the cookie without which the page's request to shut its kernel down is refused."""

    async def get(self, path: str | None = None) -> None:
        _ = self.xsrf_token  # Tornado sets the cookie when this is read.
        await super().get(path)


class PrivateFileHandler(JupyterHandler, AllowListFileHandler):  # type: ignore[misc]
    """Serves the pictures in the notebook's folder, but only to a browser that has the token."""

    get = authenticated(AllowListFileHandler.get)

    def get_login_url(self) -> str:
        raise HTTPError(403)  # A login page is of no use in place of a picture.


class Projector(Voila):  # type: ignore[misc]
    def init_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = super().init_settings()
        send_at_once(settings)
        return settings

    def init_handlers(self) -> list[Any]:
        replacements = {TornadoVoilaHandler: PageHandler, AllowListFileHandler: PrivateFileHandler}
        return [
            (pattern, replacements.get(handler, handler), *arguments)
            for pattern, handler, *arguments in super().init_handlers()
        ]

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        if self.voila_configuration.template == "lab":  # The user has not chosen another.
            self.template_paths.insert(0, str(Path(__file__).parent))

    def launch_browser(self) -> None:
        """Open the address with its token, which Voilà leaves out.

        The address goes through a private file, because other users can read a command line.
        """
        url = f"{self.connection_url}?{urlencode({'token': self.identity_provider.token})}"
        page = Path(self.connection_dir, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">', "utf-8")
        with suppress(webbrowser.Error):  # There is no browser, but the address has been printed.
            browser = webbrowser.get(self.browser or None)
            threading.Thread(target=browser.open, args=[page.as_uri()], daemon=True).start()
