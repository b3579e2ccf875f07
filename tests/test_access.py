import json
import socket
import sqlite3

import pytest
from serving import copied, finished_job, finished_upload, served, until

from antecede import AntecedeError
from antecede.server.tokens import Tokens

PRIVATE = "id,title\nhidden-1,Marmalade press\n"


@pytest.fixture(scope="module")
def server(demo, tmp_path_factory):
    """It has no token until `tokens` is asked for, so the tests that need none come first."""
    with served(copied(demo, tmp_path_factory.mktemp("access"))) as running:
        yield running


@pytest.fixture(scope="module")
def tokens(server):
    return Tokens(server.folder)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Forwarded": "for=192.0.2.1"}, 401),
        ({"Via": "1.1 proxy"}, 401),
    ],
)
def test_with_no_token_only_the_local_user_gets_in(server, headers, status):
    assert server.client().get("corpora", headers=headers).status_code == status


def test_a_proxy_that_adds_no_header_is_known_by_its_old_http(server):
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as connection:
        connection.sendall(b"GET /api/v1/corpora HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert b" 401 " in connection.recv(100)


def test_on_another_address_a_token_is_needed_from_the_start(demo, tmp_path):
    with served(copied(demo, tmp_path), "--host", "0.0.0.0") as wide:
        wide.url = wide.url.replace("0.0.0.0", "127.0.0.1")
        assert wide.client().get("corpora").status_code == 401
        assert "every request needs a token" in wide.log.read_text()


def test_the_command_makes_lists_and_revokes_tokens_that_are_stored_hashed(server, tokens, cli):
    token = cli("token", server.folder, "create", "lab", "--scope", "Write").stdout.strip()
    assert server.client().get("corpora").status_code == 401
    assert server.client(token).get("corpora").json()["scope"] == "write"
    assert token[-48:].encode() not in (server.folder / "server" / "state.sqlite").read_bytes()
    until(lambda: json.loads(cli("token", server.folder, "list", "--format", "json").stdout)[0]["requests"] == 1)
    assert "lab" in cli("token", server.folder, "list").stdout
    assert cli("token", server.folder, "revoke", "nobody").returncode == 1
    assert cli("token", server.folder, "revoke", "lab").returncode == 0
    assert server.client(token).get("corpora").status_code == server.client().get("corpora").status_code == 401


@pytest.fixture(scope="module")
def private(server, tokens):
    owner = server.client(tokens.create("owner", "write"))
    owner.post("corpora/secret", files={"files": ("a.csv", PRIVATE + "hidden-2,Jam press\n")})
    assert finished_upload(owner, "secret")["added"] == 2
    return owner, finished_job(owner, "neighbours", corpora=["secret"])["id"]


def every_route(server, owner, job):
    """From the server's own description, so that a new route is tried too. Each body names the private corpus."""
    description = owner.get(f"{server.url}/openapi.json").json()
    bodies = {"text": "press", "ids": ["hidden-1"], "pairs": [["hidden-1", "hidden-2"]], "corpora": ["secret"]}
    bodies |= {"queries": [{"text": "press"}], "texts": [{"text": "press"}]}
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            shape = operation.get("requestBody", {}).get("content", {}).get("application/json")
            shape = shape and description["components"]["schemas"][shape["schema"]["$ref"].rpartition("/")[2]]
            body = shape and {
                name: bodies.get(name, "x")
                for name in shape["properties"]
                if name in [*bodies, *shape.get("required", ())]
            }
            url = server.url + path.format(id=job, name="secret" if "corpora" in path else "neighbours")
            query = {"id": "hidden-1", "corpora": "secret"} if path.endswith("citations") else None
            yield (
                path,
                "secret" in f"{url}{body}{query}" or job in url,
                {"method": method, "url": url, "json": body, "params": query},
            )


def test_every_route_refuses_no_token_and_a_revoked_one(server, tokens, private):
    tokens.revoke(revoked := tokens.create("owner", "admin"))
    routes = [(path, request) for path, _, request in every_route(server, *private)]
    routes += [
        (path, {"method": "get", "url": server.url + path})
        for path in ("/", "/docs", "/openapi.json", "/static/docs.js")
    ]
    assert len(routes) > 30
    for token in (None, revoked):
        client = server.client(token)
        answered = {path for path, request in routes if client.request(**request).status_code != 401}
        assert answered == {"/health", "/health/ready"}


def test_on_every_route_anothers_corpus_and_job_are_as_if_they_did_not_exist(server, tokens, private):
    other = server.client(tokens.create("other", "admin"))
    for path, names_it, request in every_route(server, *private):
        reply = other.request(**request)
        assert "Marmalade" not in reply.text and "hidden-2" not in reply.text
        if names_it and (request["method"], path) != ("post", "/api/v1/corpora/{name}"):
            assert (reply.status_code, "you have no" in reply.text) == (404, True), (path, reply.text)
        else:
            assert "secret" not in reply.text and private[1] not in reply.text
    other.post("corpora/secret", files={"files": ("a.csv", PRIVATE)})
    assert other.delete("corpora/secret").status_code == 204
    assert private[0].get("corpora/secret").json()["documents"] == 2


def test_graphql_shows_strangers_two_fields_and_others_no_private_index(server, tokens, private):
    def asked(client, query):
        return client.post("graphql/", json={"query": query})

    names, record = "{Version IndicesNames {name}}", '{Document(index: "secret", id: "hidden-1") {title}}'
    stranger, other, owner = server.client(), server.client(tokens.create()), private[0]
    assert ["secret" in asked(client, names).text for client in (stranger, other, owner)] == [False, False, True]
    assert asked(stranger, names).json()["data"]["Version"] == "0.1"
    assert asked(server.client("wrong"), names).status_code == 401
    for query in (
        record,
        "{Version ...F} fragment F on Query " + record,
        "{Version: Documents {id}}",
        "{__schema {description}}",
    ):
        assert asked(stranger, query).status_code == 401
    assert asked(owner, record).json()["data"]["Document"] == {"title": "Marmalade press"}
    assert asked(other, record).text == asked(other, record.replace("secret", "absent")).text.replace(
        "absent", "secret"
    )


def test_scopes_and_rates_hold(server, tokens):
    reader, writer, admin = (server.client(tokens.create(scope=scope)) for scope in ("read", "write", "admin"))
    assert [client.delete("corpora/x").status_code for client in (reader, writer)] == [403, 404]
    assert [client.get("tokens").status_code for client in (reader, writer, admin)] == [403, 403, 200]
    assert "digest" not in admin.get("tokens").text
    assert admin.post("corpora/public", files={"files": ("a.csv", PRIVATE)}).status_code == 403
    slow = server.client(tokens.create(rate=2))
    replies = [slow.get("jobs") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 1 <= int(replies[-1].headers["retry-after"]) <= 30
    assert reader.get("jobs").status_code == 200


def test_signing_in_sets_a_cookie_that_only_this_site_can_use(server, tokens):
    browser, token = server.client(), tokens.create()
    assert browser.post(f"{server.url}/sign-in", data={"token": "wrong"}).status_code == 401
    cookie = browser.post(f"{server.url}/sign-in", data={"token": token}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert browser.get("jobs").status_code == 200
    assert browser.get("jobs", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    tokens.revoke(token)
    assert browser.get("jobs").status_code == 401


def test_tokens_that_cannot_be_read_do_not_count_as_none(demo, tmp_path):
    tokens = Tokens(folder := copied(demo, tmp_path))
    assert not tokens.exist() and not (folder / "server").exists()
    tokens.create()
    sqlite3.connect(file := folder / "server" / "state.sqlite").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(AntecedeError, match="format 2"):
        tokens.exist()
    file.write_bytes(b"damaged" * 100)
    with pytest.raises(AntecedeError, match="not a database"):
        tokens.exist()
