"""Remakes report.png from a run of examples/support. It needs Playwright and `chromium`.

The picture shows the verdict and one opened case. The panels between them are hidden.
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import shiphold

HERE = Path(__file__).resolve().parent
SUITE = HERE.parents[1] / "examples" / "support" / "suite.yaml"
WIDTH = 1200
BETWEEN = "#s1 > section[id]:not(#s1-cases), .case:not([open])"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        card = shiphold.gate(SUITE, candidate="smallest", out=Path(folder, "run"))
        shiphold.write_html(card, file)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000})
        page.goto(file.as_uri())
        page.locator(".case summary", has_text="small-refund").dispatch_event("click")
        page.locator(".sides").wait_for()
        page.locator(BETWEEN).evaluate_all("all => all.forEach(it => (it.hidden = true))")
        bottom = page.locator(".case[open]").evaluate("it => it.getBoundingClientRect().bottom")
        area = {"x": 0, "y": 0, "width": WIDTH, "height": bottom}
        page.screenshot(path=HERE / "report.png", clip=area)


if __name__ == "__main__":
    main()
