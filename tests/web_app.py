"""Fixtures for the web app: one real server with tokens, behind a proxy with a path prefix, and a signed-in tab."""

import http.client
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest
from playwright.sync_api import expect
from serving import PATIENCE, Server, copied, served

from antecede import Corpus
from antecede.documents import Citation, Document
from antecede.server.tokens import Tokens

PREFIX = "/tools/antecede"
MARKUP = '<img src="https://example.org/x.png" onerror="document.title=1"><b>Zither</b> & "tuner"'
HOSTILE = Document(
    "<i>odd</i> #1/2?&in=x%",
    title=MARKUP,
    abstract=f"A zither tuner <script>alert(1)</script> {'long' * 60}",
    kind="other",
    organisations=[MARKUP],
    url="javascript:alert(1)",
    citations=[Citation(f"npl:{MARKUP}")],
    extra={"<u>own</u>": MARKUP},
)
USERS = count(1)
WAIT_MS = 120_000


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.passed.append((self.command, self.path, body))
        if not self.path.startswith(f"{PREFIX}/"):
            self.send_error(404)
            return
        behind = http.client.HTTPConnection(self.server.behind, timeout=PATIENCE)
        behind.request(self.command, self.path.removeprefix(PREFIX), body, dict(self.headers))
        reply = behind.getresponse()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.read())
        behind.close()

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


@dataclass
class Site:
    url: str
    server: Server
    passed: list
    """The method, address and body of every request."""
    hostile: Document = HOSTILE

    def token(self, scope="write"):
        """Of a new user, so that no test sees another's uploads or jobs."""
        return Tokens(self.server.folder).create(f"user{next(USERS)}", scope)


@pytest.fixture(scope="session")
def site(demo_folder, tmp_path_factory):
    folder = copied(demo_folder, tmp_path_factory.mktemp("web"))
    Corpus.open(folder).add([HOSTILE])
    with served(folder) as server, ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.behind, proxy.passed = server.url.removeprefix("http://"), []
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield Site(f"http://127.0.0.1:{proxy.server_port}{PREFIX}/", server, proxy.passed)
        proxy.shutdown()


class Tab:
    """Finds controls as a person does: by their names, among what is on screen."""

    def __init__(self, page, site):
        self.page, self.site, self.token = page, site, site.token()

    def sign_in(self, token):
        self.page.goto(self.site.url)
        self.field("Access token").fill(token)
        self.page.keyboard.press("Enter")

    def open(self, name):
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()
        self.page.get_by_role("heading", name=name, level=1).wait_for()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def section(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def text(self, words):
        return self.page.get_by_text(words).filter(visible=True)

    def hit(self, id):
        return self.page.locator(f'.hit[data-id="{id}"]')

    def search(self, text=None, button="Search"):
        """Gives the ids of the hits on screen."""
        if text is not None:
            self.page.get_by_role("textbox", name="Invention").fill(text)
        with self.page.expect_response("**/api/v1/search"):
            self.button(button).click()
        self.settle()
        return self.hits()

    def hits(self):
        return self.page.locator(".hit").evaluate_all("hits => hits.map(hit => hit.dataset.id)")

    def settle(self):
        self.page.locator(".loading, [aria-busy]").filter(visible=True).first.wait_for(state="hidden")

    def downloaded(self, button):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value

    def ask(self, path, **body):
        with self.site.server.client(self.token) as client:
            return client.post(path, json=body).raise_for_status().json()


@pytest.fixture
def stranger(chromium, site):
    """The test fails if a script fails or is blocked, or if the page asks for anything outside the app."""
    expect.set_options(timeout=WAIT_MS)
    context, faults = chromium.new_context(viewport={"width": 1280, "height": 900}), []
    context.set_default_timeout(WAIT_MS)
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda request: request.url.startswith((site.url, "blob:")) or faults.append(request.url))
    context.on("console", lambda said: "Failed to load" in said.text or said.type != "error" or faults.append(said))
    yield Tab(context.new_page(), site)
    context.close()
    assert faults == []


@pytest.fixture
def tab(stranger):
    stranger.sign_in(stranger.token)
    stranger.text("What came before?").wait_for()
    return stranger
