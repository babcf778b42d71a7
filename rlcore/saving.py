"""A Jupyter server extension that removes the labs' widgets from a notebook as it is saved.

A widget works only while its kernel runs. If it were saved, the next reader would see "model not
found". Without it, Jupyter shows the lab's picture. Other outputs are not changed.
"""

from typing import Any

from rlcore._websocket import send_at_once

MARK = "rlcore_lab"  # the key in an output's metadata that says that it is a lab's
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
    send_at_once(server.web_app.settings)
