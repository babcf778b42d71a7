"""Working a built site in a browser. The benchmarks use this too."""

import sys
from contextlib import contextmanager

from tests.browser.driver import free_port, serving

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
# Moves each control of each lab through all its stops, and presses each button. It gives the
# faults that it sees. It is one script, so that any browser can run it.
WORK_ALL = """async () => {
    const faults = [];
    for (const [number, lab] of [...document.querySelectorAll('.lab')].entries()) {
        const reset = [...lab.querySelectorAll('button')].find(b => b.textContent === 'reset');
        const seen = () => lab.querySelector('.picture').innerHTML.replace(/loading="\\w+"/, '')
            + lab.querySelector('.words').innerHTML;
        const look = async what => {
            const image = lab.querySelector('img');
            await image?.decode().catch(() => faults.push(`lab ${number}, ${what}: no picture`));
            const words = lab.querySelector('.words').textContent;
            if (!words || lab.querySelector('.error') || /undefined|\\bnan\\b/i.test(words))
                faults.push(`lab ${number}, ${what}: ${words}`);
            return seen();
        };
        lab.scrollIntoView();
        reset.click();
        const opening = await look('opening');
        for (const control of lab.querySelectorAll('[type=range], select')) {
            const key = control.options ? 'selectedIndex' : 'valueAsNumber', looks = new Set();
            for (let stop = 0; stop < (control.length ?? Number(control.max) + 1); stop++) {
                control[key] = stop;
                control.dispatchEvent(new Event(control.options ? 'change' : 'input'));
                looks.add(await look(`${control.ariaLabel} at ${stop}`));
                if (control[key] !== stop || lab.querySelector('.moved'))
                    faults.push(`lab ${number}: ${control.ariaLabel} has no stop ${stop}`);
            }
            if (looks.size < 2) faults.push(`lab ${number}: ${control.ariaLabel} does nothing`);
            reset.click();
        }
        for (const button of lab.querySelectorAll('button, [type=checkbox]')) {
            button.click();
            await look(button.textContent);
            if (lab.querySelector('.remark').textContent)
                faults.push(`lab ${number}: ${button.textContent} is missing`);
            reset.click();
        }
        if (seen() !== opening) faults.push(`lab ${number}: reset shows something else`);
    }
    return faults;
}"""


@contextmanager
def hosted(folder):
    """The address of the folder on a plain web server."""
    port = free_port()
    server = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", f"--directory={folder}"]
    with serving([*server, str(port)], address := f"http://127.0.0.1:{port}/"):
        yield address
