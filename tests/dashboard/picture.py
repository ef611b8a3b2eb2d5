"""Makes docs/dashboard.png: python -m tests.dashboard.picture"""

import tempfile
from pathlib import Path

from nest.views.dashboard import serve
from tests.dashboard.browser import chromium
from tests.dashboard.scripted import checkout

with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    folder = checkout(Path(scratch)).folder
    with serve(str(folder)) as dashboard:
        page = browser.new_page(viewport={"width": 1200, "height": 1106}, device_scale_factor=1.5)
        page.goto(dashboard.url)
        page.locator(".node").first.wait_for()
        page.screenshot(path="docs/dashboard.png")
