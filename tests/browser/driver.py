"""A real JupyterLab on loopback, and a real Chromium to work it. The benchmarks use this too."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
from nbformat.v4 import new_code_cell, new_notebook

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
CHROMIUM = os.environ.get("RLCORE_CHROMIUM") or next(
    filter(None, map(shutil.which, BROWSERS)), None
)
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
JUPYTERLAB = sys.executable, "-m", "jupyterlab", "--ip=127.0.0.1"
LAB_OPTIONS = ["--no-browser", "--allow-root", "--expose-app-in-browser", *OFFLINE]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, what):
    """The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)


def status(url):
    """The server's answer to one who has no token."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=5)) as connection:
        connection.request("GET", address.path)
        return connection.getresponse().status


def assert_private(server, url):
    listening = [c.laddr.ip for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
    assert set(listening) == {"127.0.0.1"}
    assert status(url) in (302, 403)


@contextmanager
def serving(command, ready, **environment):
    """Start a server with settings of its own, wait for the URL `ready`, and end it afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        folders = ("CONFIG", "DATA", "RUNTIME")
        private = {f"JUPYTER_{name}_DIR": str(Path(home, name)) for name in folders}
        news = Path(home, "CONFIG/lab/user-settings/@jupyterlab/apputils-extension")
        news.mkdir(parents=True)
        (news / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
        log = Path(home, "log")
        with log.open("wb") as sink:
            env = os.environ | private | environment
            server = psutil.Popen(command, env=env, stdout=sink, stderr=subprocess.STDOUT)
        server.log = log
        try:
            for _ in range(1800):
                with suppress(OSError):
                    status(ready)
                    break
                assert server.poll() is None, log.read_text(encoding="utf-8")
                time.sleep(0.1)
            else:
                raise TimeoutError(log.read_text(encoding="utf-8"))
            yield server
        finally:
            family = [server, *server.children(recursive=True)] if server.poll() is None else []
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(family, timeout=5)


@contextmanager
def jupyterlab(folder, prefix="/", launcher=JUPYTERLAB, **environment):
    port, token = free_port(), secrets.token_hex(16)
    command = [*launcher, *LAB_OPTIONS, f"--port={port}"]
    command += [f"--ServerApp.root_dir={folder}", f"--ServerApp.base_url={prefix}"]
    base = f"http://127.0.0.1:{port}{prefix}"
    with serving(command, f"{base}api", JUPYTER_TOKEN=token, **environment) as server:
        server.base = base
        server.url = lambda name: f"{base}lab/tree/{name}?reset&token={token}"
        yield server


@contextmanager
def notebook_7(folder, python):
    launcher = python, "-m", "notebook", "--ip=127.0.0.1"
    with jupyterlab(folder, launcher=launcher) as server:
        in_lab = server.url
        server.url = lambda name: in_lab(name).replace("lab/tree", "notebooks")
        yield server


@contextmanager
def browser_page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(90_000)
        yield page
        browser.close()


class Notebook:
    """A notebook that is open in JupyterLab."""

    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            """() => {
                const panel = window.jupyterapp?.shell.currentWidget;
                const kernel = panel?.sessionContext?.session?.kernel;
                return kernel?.connectionStatus === 'connected' && kernel.status === 'idle';
            }"""
        )

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def start_all(self):
        self.page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.wait_for_kernel()

    def evaluate(self, expression, after="", silent=False):
        """The repr of an expression in the kernel, after some code has run as a cell would."""
        reply = self.page.evaluate(
            """async ([code, value, silent]) => {
                const {kernel} = window.jupyterapp.shell.currentWidget.sessionContext.session;
                const request = {code, silent, user_expressions: {value}, store_history: false};
                return (await kernel.requestExecute(request).done).content;
            }""",
            [after, expression, silent],
        )
        outcome = reply.get("user_expressions", {}).get("value", reply)
        assert outcome["status"] == "ok", outcome
        return outcome["data"]["text/plain"]

    def append_and_run(self, source):
        self.append(source)
        self.command("notebook:run-cell")
        self.wait_for_kernel()

    def append(self, source):
        self.page.evaluate(
            """source => {
                const book = window.jupyterapp.shell.currentWidget.content;
                book.model.sharedModel.addCell({cell_type: 'code', source});
                book.activeCellIndex = book.widgets.length - 1;
            }""",
            source,
        )
        self.command("notebook:enter-edit-mode")

    def lab(self, name):
        """The lab that the function of this name makes."""
        self.select(name)
        return LabView(self.page.locator(".jp-Cell.jp-mod-active .rlcore-lab"))

    def select(self, name):
        self.page.evaluate(
            """async name => {
                const book = window.jupyterapp.shell.currentWidget.content;
                const index = book.widgets.findIndex(
                    cell => cell.model.sharedModel.getSource().includes(`def ${name}(`));
                book.activeCellIndex = index;
                await book.scrollToItem(index, 'end');
            }""",
            name,
        )


def nudge(lab, key="ArrowLeft"):
    """Move the lab's first slider from the keyboard, and see the picture and the numbers change."""
    pixels, words = lab.look()
    lab.changed_by(lambda: lab.handles.first.press(key))
    until(lambda: lab.words() != words, "new words")
    until(lambda: lab.look()[0] != pixels, "new pixels")


def write_notebook(path, *sources):
    cells = [new_code_cell(source) for source in sources]
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


class LabView:
    def __init__(self, root):
        self.root, self.page = root, root.page
        self.handles = root.locator(".noUi-handle, .ui-slider-handle")  # ipywidgets 8, and 7
        self.boxes = root.locator("input[type=text], input[type=number]")
        root.locator("img").wait_for(state="attached")
        root.evaluate("lab => lab.scrollIntoView({block: 'center'})")

    def look(self):
        """The pixels and the headline."""
        return self.root.locator("img").screenshot(), self.words()

    def words(self):
        return self.root.locator("> img + *").inner_text()

    def press(self, text):
        self.root.get_by_role("button", name=text, exact=True).click()

    def type(self, index, text):
        self.boxes.nth(index).fill(text)
        self.boxes.nth(index).press("Enter")

    def says(self, text):
        self.root.get_by_text(text).first.wait_for()

    def has_numbers(self, *texts):
        until(lambda: tuple(box.input_value() for box in self.boxes.all()) == texts, texts)

    def has_reported(self, text):
        """Wait until the lab's script has sent this to the kernel."""
        until(lambda: text in self.root.locator("textarea").input_value(), text)

    def changed_by(self, action):
        """Act, and wait for a new picture."""
        image = self.root.locator("img").element_handle()
        before = image.get_attribute("src")
        action()
        self.page.wait_for_function("([img, old]) => img.src !== old", arg=[image, before])

    def drag(self, index, share):
        """Drag a slider with the mouse, to a share of its length."""
        handle = self.handles.nth(index).bounding_box()
        track = self.root.locator(".noUi-base").nth(index).bounding_box()
        y = handle["y"] + handle["height"] / 2
        self.page.mouse.move(handle["x"] + handle["width"] / 2, y)
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + share * track["width"], y, steps=8)
