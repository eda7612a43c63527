"""Opens each page in headless Chromium, and uses it. With SHOTS=DIR it also saves pictures of each."""
import json
import os
import shutil
import sys
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1200,900"):
        options.add_argument("--" + flag)
    # The pages are our own, and the sandbox cannot start as root or in a chroot.
    options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def find(selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def resize(width, height):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0], 100)))")


def use_fabric():
    if find("input"):
        before = find("output")[0].text
        find("input")[0].send_keys(Keys.RIGHT, Keys.RIGHT)
        assert find("output")[0].text != before
        find("input")[0].send_keys(Keys.HOME)
    before = find(".port")[0].text
    find(".node:not(.chosen)")[-1].click()
    assert find(".port")[0].text != before
    find(".cells")[-1].find_elements(By.TAG_NAME, "button")[-1].click()
    assert "/" + find(".cells .chosen")[-1].text + " towards" in find(".port")[0].text


def use_trace():
    assert len(find(".path")) == 2 and not find(".changed")
    find("input")[0].send_keys(Keys.RIGHT)
    assert any("ttl" in field.text for field in find(".changed"))


def look(page):
    for width, scheme in ((1200, "light"), (390, "dark")):
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        resize(width, 900)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width, "it scrolls sideways"
        if "SHOTS" in os.environ:
            resize(width, browser.execute_script("return document.documentElement.scrollHeight"))
            browser.save_screenshot(f"{os.environ['SHOTS']}/{page.stem}-{scheme}.png")
    resize(1200, 900)


def check(page):
    browser.get_log("performance")
    began = time.monotonic()
    browser.get(page.as_uri())
    resize(1200, 900)
    print(f"{page.name}: {page.stat().st_size} B, drawn in {time.monotonic() - began:.2f} s")
    assert find("h2"), browser.get_log("browser")
    if find(".path"):
        use_trace()
    look(page)
    if not find(".path"):
        use_fabric()
    assert not find("img")
    if page.with_suffix(".text").exists():
        assert page.with_suffix(".text").read_text().strip() in find("main")[0].text
    messages = browser.get_log("browser")
    assert not messages, messages
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert {url for url in urls if not url.startswith(("data:", "chrome"))} == {page.as_uri()}, urls


with start() as browser:
    for name in sys.argv[1:]:
        check(Path(name).resolve())
