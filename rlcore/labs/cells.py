"""Labs in notebook cells: running a cell again replaces its labs, and frees the old ones."""

from dataclasses import dataclass
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from rlcore.labs.engine import Lab


@dataclass(frozen=True)
class _Shown:
    cell: object
    execution: object
    lab: Lab


_shown: list[_Shown] = []


def show(lab: Lab) -> None:
    shell: Any = get_ipython()
    request = getattr(shell, "parent_header", None)
    if not request:  # no notebook, so nowhere to show it
        return
    # JupyterLab says which cell is running. Elsewhere, a cell is known by its text.
    cell = request["metadata"].get("cellId") or request["content"].get("code")
    execution = request["header"]["msg_id"]
    for old in [old for old in _shown if old.cell == cell and old.execution != execution]:
        old.lab.close()
        _shown.remove(old)
    _shown.append(_Shown(cell, execution, lab))
    data, metadata = lab._repr_mimebundle_()
    display(data, metadata=metadata, raw=True)


def open_labs() -> list[Lab]:
    """The labs that this kernel is showing, oldest first."""
    return [shown.lab for shown in _shown]
