"""Runs inside a saved lesson's kernel, and uses only what a lab offered in the release."""


def move(widget):
    if hasattr(widget, "min"):
        widget.value = widget.max if widget.value == widget.min else widget.min
    elif hasattr(widget, "options"):
        widget.index = int(widget.index == 0)
    elif isinstance(widget.value, bool):
        widget.value = not widget.value
    else:  # a label, and then buttons
        widget.children[1].click()


async def move_all(namespace):
    """Move one control of each lab, and print the lab's name."""
    for lab in [thing for thing in namespace.values() if type(thing).__name__ == "Lab"]:
        await lab.settled()
        assert lab.error is None, f"{lab.name}, as it opens: {lab.error}"
        before = bytes(lab.image.value), lab.headline.value
        move(next(iter(lab.controls.values())))
        await lab.settled()
        where = f"{lab.name}, at {lab.settings}"
        assert lab.error is None, f"{where}: {lab.error}"
        assert (bytes(lab.image.value), lab.headline.value) != before, f"{where}: nothing changed"
        print(lab.name)
