"""JupyterLab's server and the projector both switch off TCP's delay on a kernel's websocket."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from rlcore import saving
from rlcore._websocket import SETTING


def jupyterlab_settings():
    settings = {SETTING: ZMQChannelsWebsocketConnection}
    server = SimpleNamespace(contents_manager=Mock(), web_app=SimpleNamespace(settings=settings))
    saving._load_jupyter_server_extension(server)
    return settings


def projector_settings():
    pytest.importorskip("voila", reason="the present extra is not installed")
    from rlcore.commands.projector import Projector

    server = Projector()
    server.initialize([])
    return server.init_settings()


@pytest.mark.parametrize("settings_of", [jupyterlab_settings, projector_settings])
def test_a_connection_sends_without_delay(settings_of, monkeypatch):
    kind = settings_of()[SETTING]
    monkeypatch.setattr(kind.__base__, "connect", lambda _: "connected")
    connection, handler = kind(), Mock()
    monkeypatch.setattr(kind, "websocket_handler", handler)
    assert connection.connect() == "connected"
    handler.set_nodelay.assert_called_once_with(True)
