"""A real Chromium, and the steps that several tests take in it."""

import shutil
import uuid
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=25_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


class Visitor:
    """One person's browser. It notes every console error, and every request to another site."""

    def __init__(self, browser, up, **options):
        self.up, self.faults = up, []
        self.page = page = browser.new_context(base_url=up.url, **options).new_page()
        page.set_default_timeout(25_000)
        page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on(
            "request", lambda r: r.url.startswith((up.url, "data:")) or self.faults.append(r.url)
        )
        page.on("dialog", lambda dialog: dialog.accept())

    def log_in(self, name, password):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("Password").fill(password)
        self.page.keyboard.press("Enter")

    def enter(self, project, role):
        name = f"{role}-{uuid.uuid4().hex[:8]}"
        self.page.goto("/")
        self.log_in(name, project.admit(name, role))
        expect(self.page.get_by_role("heading", name="Overview")).to_be_visible()
        return self.page

    def go(self, section):
        self.page.get_by_role("navigation", name="Sections").get_by_text(section).click()
        expect(self.page.locator("h1")).to_have_text(section)

    def press(self, name):
        """A button in the open dialog if there is one, or else on the page."""
        dialog = self.page.locator("dialog[open]")
        place = dialog if dialog.count() else self.page
        place.get_by_role("button", name=name, exact=True).click()

    def drop(self, *paths):
        """Drag files or folders in from the desktop, and let go."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send(
                "Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data}
            )
        expect(self.page.locator("[data-chosen]")).to_contain_text("B")

    def row(self, name):
        link = self.page.get_by_role("link", name=name, exact=True)
        return self.page.get_by_role("row").filter(has=link)

    def told(self, message):
        expect(self.page.locator("#toast")).to_contain_text(message)

    def export(self, kind):
        self.page.locator("summary", has_text="Export").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=kind).click()
        return download.value.path()
