"""The main paths once more in Firefox, which Playwright cannot drive unless it is its own build."""

import shutil
import subprocess

import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette
from web.scripted import UNREADABLE_LABELS, Scripted, SquareFinder, crowded_caption

from groundling.web.app import make_app

PATIENCE = 120  # seconds
# Port 0 is any free one. With no proxy and no name look-ups, Firefox stays off the network.
PREFERENCES = """
user_pref("marionette.port", 0);
user_pref("network.proxy.type", 0);
user_pref("network.dns.disabled", true);
"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(PREFERENCES)
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    # Marionette's own launcher runs Python between fork and exec, which deadlocks among threads.
    with subprocess.Popen(command) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = Wait(None, PATIENCE).until(
                lambda _: port_file.exists() and port_file.read_text()
            )
            browser = Marionette(port=int(port))
            browser.start_session()
            yield browser
            browser.cleanup()
        finally:
            process.kill()


def wait_for(firefox, script):
    return Wait(firefox, PATIENCE).until(lambda _: firefox.execute_script(script), message=script)


def wait_for_status(firefox, words):
    wait_for(firefox, f"return document.querySelector('#status').textContent.includes({words!r})")


def ask(firefox, client, file, text):
    firefox.navigate(client.link)
    wait_for_status(firefox, "Choose")
    firefox.execute_script("document.querySelector('#file').hidden = false")
    firefox.find_element("id", "file").send_keys(str(file))
    wait_for_status(firefox, "Type what to find.")
    firefox.get_active_element().send_keys(text)


def test_a_photo_gets_readable_labels_and_outlives_its_file(firefox, serving, jockey, tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(jockey)
    with serving(make_app(Scripted(*crowded_caption(12)[1]))) as client:
        ask(firefox, client, photo, "things")
        wait_for_status(firefox, "12 matches")
        assert firefox.execute_script(UNREADABLE_LABELS) == []
        assert all(
            label.is_displayed() for label in firefox.find_elements("css selector", ".box span")
        )

        photo.unlink()
        firefox.find_element("id", "threshold").send_keys("\ue010")  # the End key
        wait_for_status(firefox, "No match")


@pytest.mark.parametrize(("format", "codec"), [("webm", "libvpx"), ("avi", "mpeg4")])
def test_a_clips_box_follows_its_frame(firefox, serving, sliding_square, tmp_path, format, codec):
    (clip := tmp_path / f"square.{format}").write_bytes(sliding_square(format, codec))
    with serving(make_app(SquareFinder())) as client:
        ask(firefox, client, clip, "the square")
        wait_for_status(firefox, "Found in 16 frames")
        wait_for(firefox, "return !document.querySelector('video').paused")
        firefox.execute_script(
            "const v = document.querySelector('video'); v.pause(); v.currentTime = 1.55"
        )
        wait_for(
            firefox,
            """const box = document.querySelector(".box")?.getBoundingClientRect();
            const video = document.querySelector("video").getBoundingClientRect();
            return box && Math.abs((box.x - video.x) / video.width * 160 - 75) < 1.5""",
        )
