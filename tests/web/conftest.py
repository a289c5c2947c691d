import shutil
import threading
from contextlib import ExitStack, contextmanager

import av
import httpx2
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from groundling.web.app import App, make_app
from groundling.web.server import listen, make_server

PATIENCE = 120  # seconds; generous, since a busy machine is not a fault
OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


_links, _contexts = [], []  # of the running servers, and of the browsers that are let into them


def _let_in(context, link):
    """Give the browser's tabs on this server its token, as opening the link would."""
    address, token = link.split("/?token=")
    script = f"if (origin === '{address}') localStorage.token = '{token}'"
    context.add_init_script(script)
    for tab in context.pages:
        tab.evaluate(script)


@contextmanager
def _serving(app, port=0, let_in=True):
    server = make_server(app)
    with listen(port) as listener, ExitStack() as stack:
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        client = httpx2.Client(base_url=address, timeout=PATIENCE, trust_env=False)
        stack.enter_context(client)
        client.address = address
        if let_in and isinstance(app, App):
            client.link = f"{address}/?token={app.tokens.printed}"
            _links.append(client.link)
            stack.callback(_links.remove, client.link)
            client.headers["X-Token"] = app.tokens.printed
            for context in _contexts:
                _let_in(context, client.link)
        client.get("/")
        yield client


@pytest.fixture(scope="session")
def serving():
    """`with serving(app) as client` runs a real server on a free port, at `client.address`.

    The client and the test's browser have been let in with the token, unless `let_in=False`.
    """
    return _serving


@pytest.fixture(scope="package")
def client(tiny_model):
    with _serving(make_app(tiny_model)) as client:
        yield client


@pytest.fixture(scope="session")
def jockey(photos):
    return (photos / "jockey.jpg").read_bytes()


@pytest.fixture(scope="session")
def sliding_square(tmp_path_factory):
    """Encodes a clip, 160 x 96 at 10 a second, whose white square moves right 5 pixels a frame."""
    folder = tmp_path_factory.mktemp("clips")

    def encode(format="mp4", codec="libx264", frames=20, first_stamp=0, **options):
        path = folder / "clip"  # a real file, since +faststart reads it back
        with av.open(str(path), "w", format=format, options=options) as file:
            stream = file.add_stream(codec, 10, width=160, height=96, pix_fmt="yuv420p")
            for index in range(frames):
                picture = Image.new("RGB", (160, 96))
                picture.paste("white", (5 * index, 30, 5 * index + 20, 50))
                frame = av.VideoFrame.from_image(picture)
                frame.pts = first_stamp + index
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
        return path.read_bytes()

    return encode


# Not for the whole session: Playwright keeps an event loop running in the tests' thread.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFF_THE_NETWORK)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script error, a breach of the policy or a second host.

    `page.context.new_page()` opens a second one.
    """
    context = browser.new_context(viewport={"width": 1200, "height": 800})
    context.set_default_timeout(PATIENCE * 1000)
    faults, hosts = [], set()
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda sent: hosts.add(httpx2.URL(sent.url.removeprefix("blob:")).host))
    for link in _links:
        _let_in(context, link)
    _contexts.append(context)
    yield context.new_page()
    _contexts.remove(context)
    context.close()
    assert not faults
    assert hosts == {"127.0.0.1"}
