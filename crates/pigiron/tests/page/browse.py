"""Opens a page in Chromium and acts on it: `browse.py CHROMIUM PAGE ACTIONS`.

ACTIONS is a JSON list of pairs, a verb and its object. Prints a JSON list of what each `read` and `evaluate` finds.
Fails if the page logs an error, opens a dialog or asks for any other file.
"""

import json
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main() -> None:
    chromium, url, actions = sys.argv[1], Path(sys.argv[2]).as_uri(), json.loads(sys.argv[3])
    found: list[object] = []
    faults: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_page(viewport={"width": 1440, "height": 990}, offline=True)
        page.set_default_timeout(120_000)
        page.on("console", lambda message: faults.append(f"it logs {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"it throws {error}"))
        page.on("dialog", lambda dialog: faults.append(f"it opens a dialog: {dialog.message}"))
        page.on("request", lambda request: faults.extend([f"it asks for {request.url}"] * (request.url != url)))
        page.goto(url)
        for verb, target in [] if faults else actions:
            match verb:
                case "click":
                    page.locator(target).first.click()
                case "press":
                    page.keyboard.press(target)
                case "read":
                    found.append(page.locator(target).all_text_contents())
                case "evaluate":
                    found.append(page.evaluate(target))
                case "screenshot":
                    page.screenshot(path=target)
                case _:
                    faults.append(f"there is no verb {verb}")
    if faults:
        sys.exit("\n".join(faults))
    print(json.dumps(found))


if __name__ == "__main__":
    main()
