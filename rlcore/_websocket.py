"""Makes a Jupyter server send each of a kernel's messages to the browser at once.

By default, TCP holds a small message back until the one before it is acknowledged (Nagle's
algorithm). A slider waits for several such messages before it sends its next position, so it could
show only 20 pictures a second.
"""

from typing import Any

SETTING = "kernel_websocket_connection_class"


def send_at_once(settings: dict[str, Any]) -> None:
    """Change the settings of the server's web application."""
    usual: Any = settings[SETTING]

    class Connection(usual):  # type: ignore[misc]
        def connect(self) -> Any:
            self.websocket_handler.set_nodelay(True)
            return super().connect()

    settings[SETTING] = Connection
