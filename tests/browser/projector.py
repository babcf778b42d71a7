"""Runs `rlcore present`, and uses its page as an instructor does."""

import shlex
import sys
from contextlib import chdir, contextmanager
from urllib.parse import urlsplit

from tests.browser.driver import assert_private, free_port, serving, until

PATIENCE = 600_000  # milliseconds; the page takes as long as Run All
DRAWN = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    return !all('script[type*="voila.cell-output"]').length
        && all('.jp-OutputArea-output.lm-Panel').every(e => e.querySelector('.jupyter-widgets'))
        && all('.rlcore-lab').every(lab => lab.querySelector('img'));
}"""
FAULTS = r"""section => {
    const edge = section.getBoundingClientRect(), faults = [];
    const seen = kinds => [...section.querySelectorAll(kinds)].filter(e => e.checkVisibility());
    if (section.scrollHeight > section.clientHeight) faults.push('it scrolls');
    for (const e of seen('p, li, pre, table, img, input, button, mjx-math')) {
        const {right, bottom} = e.getBoundingClientRect();
        if (right > edge.right + 1 || bottom > edge.bottom + 1) faults.push(`out: ${e.outerHTML}`);
    }
    for (const e of seen('input, label, .jupyter-widgets:not(.widget-slider)'))
        if (e.scrollWidth > e.clientWidth + 1) faults.push(`clipped: ${e.value || e.innerText}`);
    for (const e of seen('.error, mjx-merror, .jupyter-widgets-error-widget, [style*=error-color]'))
        faults.push(`error: ${e.innerText}`);
    if (seen('img').some(e => !e.naturalWidth)) faults.push('a picture is missing');
    if (/Loading widget|Error displaying/.test(section.innerText)) faults.push('no widget');
    if (seen('.jp-MarkdownOutput').some(e => /\$.*\$/.test(e.innerText))) faults.push('raw LaTeX');
    return faults.map(fault => fault.slice(0, 200));
}"""
LOOK = "lab => lab.querySelector('img').src + lab.querySelector('img ~ .widget-html').innerText"


@contextmanager
def presenting(page, name, folder):
    """Run the command in a folder, and follow the address that it gives to the browser."""
    port, opened = free_port(), folder / "opened.txt"
    note = f"import pathlib, sys; pathlib.Path({str(opened)!r}).write_text(sys.argv[1])"
    browser = shlex.join([sys.executable, "-c", note]) + " %s"
    command = [sys.executable, "-m", "rlcore", "present", str(name), "--", f"--port={port}"]
    base = f"http://127.0.0.1:{port}/"
    with chdir(folder), serving([*command, f"--Voila.browser={browser}"], base) as server:
        assert_private(server, base)
        until(lambda: opened.exists() and opened.read_text(), "the browser to open")
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.route(  # There is no network.
            lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"),
            lambda route: (trouble.append(route.request.url), route.abort()),
        )
        page.goto(opened.read_text(), wait_until="commit")
        projector = Projector(page)
        projector.server, projector.base = server, base
        yield projector
        assert not trouble


class Projector:
    def __init__(self, page):
        self.page, self.screen = page, page.locator("#projector section:visible")
        self.lab = self.screen.locator(".rlcore-lab:visible")
        self.screen.wait_for(timeout=PATIENCE)
        page.wait_for_function(DRAWN, timeout=PATIENCE, polling=200)

    @property
    def title(self):
        return self.screen.locator("h1").first.inner_text()

    @property
    def text(self):
        """All that can be seen."""
        return " ".join(self.page.locator("body").inner_text().split())

    @property
    def pictures(self):
        return self.page.locator("img:visible").count()

    @property
    def picture_widths(self):
        return self.page.locator("img:visible").evaluate_all("all => all.map(img => img.width)")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def jump(self, title):
        self.press("l")
        self.page.get_by_role("dialog").get_by_role("button", name=title, exact=True).click()

    def faults(self):
        """A late formula or picture takes the page a frame or two to fit."""
        for _ in range(20):
            if not (faults := self.screen.evaluate(FAULTS)):
                break
            self.page.wait_for_timeout(250)
        return faults

    def steps(self):
        """Go through it all with the clicker. Yields how much of each screen is revealed."""
        self.page.get_by_role("button", name="Screens").click()
        self.page.get_by_role("dialog").get_by_role("button").first.click()
        for _ in range(self.page.locator("#projector section").count()):
            for step in range(self.screen.locator(".reveal").count() + 1):
                yield step
                self.press("PageDown")

    def changing(self, action, *arguments):
        """Act, and wait for the lab's answer."""
        before = self.lab.evaluate(LOOK)
        action(*arguments)
        self.page.wait_for_function(
            f"([lab, old]) => ({LOOK})(lab) !== old",
            arg=[self.lab.element_handle(), before],
            timeout=PATIENCE / 10,
        )

    def click(self, label):
        self.changing(self.lab.get_by_role("button", name=label, exact=True).click)

    def set(self, index, value):
        """Give a value to one of the lab's controls."""
        control = self.lab.locator("> :first-child > *").nth(index)
        fields = control.locator("input, select").all()
        for field, item in zip(fields, value if isinstance(value, list) else [value], strict=True):
            if isinstance(item, bool):
                if field.is_checked() != item:
                    self.changing(field.click)
            elif control.locator("select").count():
                if field.input_value() != str(item):
                    self.changing(field.select_option, str(item))
            elif float(field.input_value().replace(",", "")) != item:
                field.fill(str(item))
                self.changing(field.press, "Enter")
