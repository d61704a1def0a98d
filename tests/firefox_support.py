"""A stock Firefox, driven by Mozilla's own Marionette. Playwright needs a patched build."""

import contextlib
import os
import shutil
from unittest import mock

from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

_SECONDS = 60
_PREFERENCES = {
    # Marionette's own preferences stop Firefox calling home. These leave it no way to.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    # Fewer processes, and nothing to animate.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.prefersReducedMotion": 1,
}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextlib.contextmanager
def launch_firefox(folder):
    with mock.patch.dict(os.environ, MOZ_DISABLE_NONLOCAL_CONNECTIONS="1"):
        driver = Marionette(
            port=0,
            app="fxdesktop",
            bin=find_firefox(),
            headless=True,
            prefs=_PREFERENCES,
            workspace=str(folder),
            gecko_log=str(folder / "gecko.log"),
        )
    try:
        driver.start_session({"strictFileInteractability": False})  # File inputs are hidden.
        driver.set_window_rect(width=1280, height=900)
        yield driver
    finally:
        driver.cleanup()


class FirefoxPage:
    """Each method takes CSS selectors, and waits until it can do its job."""

    def __init__(self, driver, url):
        self.driver, self.url = driver, url

    def goto(self, path):
        self.driver.navigate(self.url + path)

    def until(self, condition, what=""):
        passing = (
            errors.NoSuchElementException,
            errors.StaleElementException,
            errors.ElementNotInteractableException,
            errors.ElementClickInterceptedException,
        )
        wait = Wait(self.driver, _SECONDS, ignored_exceptions=passing)
        return wait.until(lambda _: condition(), message=what)

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def texts(self, selector):
        script = (
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        )
        return self.driver.execute_script(script, [selector])

    def expect(self, selector, text=""):
        """Some element that matches holds `text`."""
        self.until(lambda: any(text in got for got in self.texts(selector)), f"{selector}: {text}")

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True, selector)

    def choose(self, selector, value):
        self.click(f"{selector} option[value='{value}']")

    def type(self, selector, text, enter=False):
        """Into a field; for a file input, `text` is the file's path."""
        keys = str(text) + (Keys.ENTER if enter else "")
        self.until(lambda: self.find(selector).send_keys(keys) or True, selector)

    def drag(self, start, end):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=self.find(start)).pointer_down()
        mouse.pointer_move(0, 0, origin=self.find(end)).pointer_up().perform()
