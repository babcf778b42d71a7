"""Labs in a notebook: running a cell again replaces its labs, and labs give way to any cell."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from rlcore.labs import follower
from rlcore.labs.engine import Lab


@dataclass(frozen=True)
class _Shown:
    cell: object
    execution: object
    source: object
    lab: Lab


_shown: list[_Shown] = []


def _before_cell(_: object) -> None:
    follower.cell_starts()


def _after_cell(_: object) -> None:
    follower.cell_ends()


def _settle_in(shell: Any) -> None:
    """Once, before a kernel's first lab."""
    shell.events.register("pre_run_cell", _before_cell)
    shell.events.register("post_run_cell", _after_cell)
    if shell.parent_header["content"].get("silent") is False:  # This cell has already started.
        follower.cell_starts()
    # Each figure leaves cycles behind. Searching all the libraries' objects for those as well
    # would freeze the sliders for a tenth of a second, every few pictures.
    gc.freeze()


def shown(build: Callable[[], Lab]) -> Lab:
    """Build a lab, and show it under the running cell."""
    shell: Any = get_ipython()
    request = getattr(shell, "parent_header", None)
    if not request:  # no notebook, so nowhere to show it
        return build()
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        _settle_in(shell)
    lab = build()
    # JupyterLab says which cell is running. Elsewhere, a cell is known by its text.
    cell = request["metadata"].get("cellId") or request["content"].get("code")
    execution = request["header"]["msg_id"]
    for old in [old for old in _shown if old.cell == cell and old.execution != execution]:
        old.lab.close()
        _shown.remove(old)
    _shown.append(_Shown(cell, execution, request["content"].get("code"), lab))
    data, metadata = lab._repr_mimebundle_()
    display(data, metadata=metadata, raw=True)
    return lab


def labs_of(source: str) -> list[Lab]:
    return [each.lab for each in _shown if each.source == source]


def open_labs() -> list[Lab]:
    """The labs that this kernel is showing, oldest first."""
    return [each.lab for each in _shown]
