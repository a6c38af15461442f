"""The console script never blocks an agent."""

import json
import socket
import ssl
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from passdown.client import profiles
from passdown.hook import links
from passdown.hook.asking import ask

SCRIPT = Path(sys.executable).with_name("passdown-hook")
# The deadline is lifted where the answer matters, since this machine may be busy.
PATIENT = "from passdown.hook import main; main._DEADLINE_SECONDS = 60; main.main()"


def run(*arguments, stdin=b"", script=(SCRIPT,)):
    done = subprocess.run([*script, *arguments], input=stdin, capture_output=True, timeout=60, check=True)
    return done.stdout, done.stderr.decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_answers_without_the_clients_libraries(shop, bo, encoding):
    bo.claim("path:café/")
    event = json.dumps(shop.edit("cursor", "café/a.py"), ensure_ascii=False).encode(encoding)
    output, imported = run("cursor", stdin=event, script=(sys.executable, "-X", "importtime", "-c", PATIENT))
    assert json.loads(output)["permission"] == "deny"
    modules = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "http.client" in modules
    assert modules.isdisjoint({"httpx", "click", "msgspec", "subprocess", "asyncio"})


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], b"", "Usage"),
        (["claude", "--fast"], b"{}", "Usage"),
        (["gemini"], b"{}", "Usage"),
        (["claude"], b"", "JSONDecodeError"),
        (["codex"], b"\xff\x00[", "Error"),
        (["cursor"], b"[1]", "not a JSON object"),
        (["claude"], b'{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": 3}', "Error"),
        (["claude"], b'{"hook_event_name": "Stop"}', ""),
    ],
)
def test_what_it_does_not_understand_blocks_nothing(arguments, stdin, cause):
    output, errors = run(*arguments, stdin=stdin)
    assert output == b""
    assert cause in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize("hung", [False, True], ids=["down", "hung"])
def test_a_server_that_does_not_answer_blocks_nothing(shop, bo, hung):
    bo.claim("path:held/")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if hung:
            listener.listen()
        name = links.link_of(shop.top).member.profile
        with profiles.changing() as saved:
            saved.profiles[name] = profiles.Profile(f"http://127.0.0.1:{listener.getsockname()[1]}", "token")
        shop.link()
        output, errors = run("claude", stdin=json.dumps(shop.edit("claude", "held/a.py")).encode())
    assert output == b""
    assert ("no answer within 1.5 seconds" if hung else "gave up") in errors


def test_input_that_never_ends_blocks_nothing():
    with subprocess.Popen([SCRIPT, "claude"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.wait(60) == 0


def test_a_revoked_member_blocks_nothing(shop, lite, bo):
    bo.claim("path:held/")
    lite.admin.revoke_participant(shop.name)
    event = json.dumps(shop.edit("claude", "held/a.py")).encode()
    output, errors = run("claude", stdin=event, script=(sys.executable, "-c", PATIENT))
    assert (output, "status 401" in errors) == (b"", True)


@pytest.fixture
def stand_in():
    """A server of our own that notes each request, and denies."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(b'{"denial": "No."}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_it_keeps_a_servers_prefix_and_goes_through_the_proxy(stand_in, monkeypatch):
    address = f"http://127.0.0.1:{stand_in.server_port}"
    monkeypatch.setenv("PASSDOWN_TOKEN", "token")
    monkeypatch.setenv("http_proxy", address)
    monkeypatch.setenv("no_proxy", "")
    for direct in (True, False):
        assert ask(links.Member("bo", "key", f"{address}/team", None, None, direct, None)) == {"denial": "No."}
    assert stand_in.asked == ["/team/hook", f"{address}/team/hook"]


def test_it_sends_its_token_only_to_a_server_with_a_trusted_certificate(stand_in, tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    years = (datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *years)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (pem := tmp_path / "own.pem").write_bytes(builder.sign(key, SHA256()).public_bytes(Encoding.PEM) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    accept = stand_in.get_request
    stand_in.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), None)
    monkeypatch.setenv("PASSDOWN_TOKEN", "token")
    member = links.Member("bo", "key", f"https://127.0.0.1:{stand_in.server_port}", None, None, True, None)
    with pytest.raises(ssl.SSLCertVerificationError):
        ask(member)
    assert (ask(member._replace(certificates=str(pem))), stand_in.asked) == ({"denial": "No."}, ["/hook"])
