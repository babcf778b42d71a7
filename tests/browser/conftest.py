import shutil

import pytest

from tests.browser.driver import CHROMIUM, browser_page
from tests.support import ROOT


@pytest.fixture
def page():
    pytest.importorskip("playwright", reason="Playwright is not installed")
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH; RLCORE_CHROMIUM may name one")
    with browser_page() as page:
        yield page


@pytest.fixture
def lessons(tmp_path):
    """Copies, since JupyterLab saves by itself."""
    return shutil.copytree(ROOT / "notebooks", tmp_path / "lessons")
