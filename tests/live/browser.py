"""A headless Chromium in a rig, driven through WebDriver. The rig ends its processes."""

import base64
import json
import os
import shutil
import subprocess
import urllib.request
from pathlib import Path
from typing import Any, Self

from rig import PATIENCE, Rig

FLAGS = ["--headless", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, rig: Rig) -> None:
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        assert chromium and driver, "chromium and chromedriver must be on PATH"
        self.driver = subprocess.Popen([driver, "--port=0"], env=rig.env, stdout=subprocess.PIPE, text=True)
        port = next(line for line in self.driver.stdout or () if "successfully" in line).split()[-1].rstrip(".")
        self.address = f"http://127.0.0.1:{port}/session"
        options = {"binary": chromium, "args": FLAGS + ([] if os.geteuid() else ["--no-sandbox"])}
        created = self.post("", capabilities={"alwaysMatch": {"goog:chromeOptions": options}})
        self.address += f"/{created['sessionId']}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.terminate()

    def post(self, path: str, **body: object) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.address + path, json.dumps(body).encode(), timeout=PATIENCE) as response:
            return json.load(response)["value"]

    def open(self, url: str, width: int) -> None:
        size = {"width": width, "height": 700, "deviceScaleFactor": 2, "mobile": True}
        self.post("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=size)
        self.post("/url", url=url)

    def click(self, selector: str) -> None:
        [element] = self.post("/element", using="css selector", value=selector).values()
        self.post(f"/element/{element}/click")

    def picture(self, path: Path) -> None:
        path.write_bytes(
            base64.b64decode(self.post("/goog/cdp/execute", cmd="Page.captureScreenshot", params={})["data"])
        )
