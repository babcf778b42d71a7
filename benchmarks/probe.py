"""Runs inside a lesson's kernel: puts a lab back as Run All left it, and times its work alone."""

import time

from rlcore.labs.kept import SHELF
from rlcore.labs.notebook import open_labs


class Probe:
    def __init__(self, name):
        (self.lab,) = [lab for lab in open_labs() if lab.name == name]
        self.studio = self.lab._follower.studio
        self.studio.forget(calls_too=True)
        self.lab.buttons["reset"].click()
        self.opening_calls = {key for key in SHELF._entries if key[1] == "call"}

    def forget_the_rest(self):
        SHELF.drop(lambda key: key not in self.opening_calls)

    def back_to_the_opening(self):
        self.lab.buttons["reset"].click()
        self.forget_the_rest()

    def milliseconds_of_work(self):
        """The calls that differ from the opening's, and one drawing: no thread, and no browser."""
        self.forget_the_rest()
        start = time.perf_counter()
        self.studio.frame(self.lab.frame.position)
        return 1000 * (time.perf_counter() - start)
