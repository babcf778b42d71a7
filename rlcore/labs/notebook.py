"""The `lab` decorator, which shows a lab under the running cell in place of its old one."""

from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython

from rlcore.labs.controls import Presets
from rlcore.labs.engine import Lab
from rlcore.labs.worker import WORKER
from rlcore.plots.drawing.picture import Picture


def lab(
    *, presets: Presets | None = None, **controls: Any
) -> Callable[[Callable[..., Picture]], Lab]:
    """Give controls to a function that returns a `Picture`.

    Each keyword names a parameter of the function, and says what its control is: `(low, high)`,
    a list of options, `True` or `False`, or a `Slider`, `Choice`, `Switch`, `Buttons` or `Row`. The
    lab opens at the parameters' defaults. A parameter called `seed` gets a *new seed* button.
    `presets` maps a button's text to the values that it sets; the other controls go back to where
    they opened, unless their value is given as `KEEP`.

    The function is also called for positions that nobody has chosen yet, and its pictures are kept
    until a cell runs. So it should do nothing but make its picture.
    """

    def decorate(experiment: Callable[..., Picture]) -> Lab:
        new = Lab(experiment, controls, presets)
        shell: Any = get_ipython()
        if not getattr(shell, "parent_header", None):  # There is no notebook to show it in.
            new.open()
            return new
        _watch_cells(shell)
        _register(new, shell.parent_header)
        try:
            new.open()
        finally:
            new._ipython_display_()
            WORKER.attend(new)
        return new

    return decorate


def _watch_cells(shell: Any) -> None:
    if WORKER.cell_ends not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("pre_run_cell", WORKER.cell_starts)
        shell.events.register("post_run_cell", WORKER.cell_ends)
        if shell.parent_header["content"].get("silent") is False:  # This cell has already started.
            WORKER.cell_starts()


def _register(new: Lab, request: dict[str, Any]) -> None:
    """The new lab takes the place of those that an earlier run of its cell made."""
    # JupyterLab says which cell is running. Elsewhere, a cell is known by its text.
    new.cell = request["metadata"].get("cellId") or request["content"].get("code")
    new.run = request["header"]["msg_id"]
    labs = WORKER.attention.labs
    same_cell = [index for index, other in enumerate(labs) if other.cell == new.cell]
    labs.insert(same_cell[-1] + 1 if same_cell else len(labs), new)
    for old in [other for other in labs if other.cell == new.cell and other.run != new.run]:
        old.close()


def open_labs() -> list[Lab]:
    """The labs that this kernel is showing, in the order in which their cells first ran."""
    return list(WORKER.attention.labs)
