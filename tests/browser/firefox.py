"""A real Firefox, over WebDriver BiDi: Playwright drives only a build of its own."""

import json
import os
import shutil
import time
from contextlib import closing, contextmanager

import websocket

from tests.browser.driver import free_port, serving

FIREFOX = os.environ.get("RLCORE_FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def firefox_page(profile):
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')  # loopback only
    port = free_port()
    command = [FIREFOX, "--headless", "--no-remote", "--profile", str(profile)]
    with serving([*command, f"--remote-debugging-port={port}"], f"http://127.0.0.1:{port}/"):
        address = f"ws://127.0.0.1:{port}/session"
        with closing(websocket.create_connection(address, 180, suppress_origin=True)) as socket:
            yield Page(socket)


class Page:
    """As much of Playwright's page as `Notebook` needs, and a mouse."""

    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.tab = {"context": self.send("browsingContext.create", type="tab")["context"]}
        self.send(
            "browsingContext.setViewport", viewport={"width": 1280, "height": 720}, **self.tab
        )

    def send(self, method, **parameters):
        self.socket.send(json.dumps({"id": 0, "method": method, "params": parameters}))
        answer = json.loads(self.socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", url=url, wait="interactive", **self.tab)

    def evaluate(self, function, arg=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(arg)}) ?? null))()"
        outcome = self.send("script.evaluate", expression=call, target=self.tab, awaitPromise=True)
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def wait_for_function(self, function, arg=None):
        for _ in range(600):
            if value := self.evaluate(function, arg):
                return value
            time.sleep(0.1)
        raise TimeoutError(function)

    def drag(self, start, end):
        first, last = (
            {"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, end)
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, last, up]}
        self.send("input.performActions", actions=[mouse], **self.tab)
