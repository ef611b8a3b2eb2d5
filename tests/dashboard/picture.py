"""Makes the manual's pictures of the dashboard: python -m tests.dashboard.picture"""

import tempfile
from pathlib import Path

from nest.views.dashboard import serve
from nest.views.dashboard.desk import Desk
from tests.dashboard.browser import chromium
from tests.dashboard.scripted import checkout

PICTURES = {"docs/dashboard.png": (1200, 1310), "docs/dashboard-phone.png": (390, 760)}

with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    desk = Desk(str)
    with serve(str(checkout(Path(scratch)).folder), desk=desk) as dashboard:
        for path, (width, height) in PICTURES.items():
            page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=1.5)
            page.goto(dashboard.url)
            page.get_by_label("The code").fill(desk.code)
            page.get_by_role("button", name="Unlock").click()
            page.get_by_role("button", name="Dismiss").click()
            page.mouse.move(0, 0)
            page.screenshot(path=path)
