"""Keeps live widgets out of saved notebooks.

A widget lives in its kernel. Saved, it would greet the next reader with "model not found"; without
it, the lab's PNG shows. Jupyter's server loads this module as an extension, so that students' own
saves are clean too. It touches no output but a lab's.
"""

from typing import Any

MARK = "rlcore_lab"  # in an output's metadata: its PNG can stand in for its widget
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def strip_labs(notebook: Any) -> None:
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if output.get("metadata", {}).get(MARK):
                output["data"].pop(WIDGET_VIEW, None)


def _before_save(model: dict[str, Any], **_: object) -> None:
    if model.get("type") == "notebook":
        strip_labs(model["content"])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
