"""Every name here leads to a receiver of this test, so a broken guard would reach nothing else."""

import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from passdown.errors import Forbidden, Invalid
from passdown.server.features.webhooks import transport
from passdown.server.settings import Settings
from tests.server.features.webhooks.receivers import PATH, Receiver, deliver, finish
from tests.support.servers import App


@pytest.fixture
def inner(receiver):
    """A receiver at a loopback address that the server's setting does not allow, on the same port as the other."""
    with Receiver("127.0.0.2", receiver.server_port) as started:
        yield started


def test_by_default_an_address_that_is_not_public_is_refused(tmp_path, receiver, names):
    names["inner.test"] = ["127.0.0.1"]
    with App(f"sqlite:///{tmp_path / 'passdown.db'}") as app:
        for url in (receiver.url, f"http://inner.test:{receiver.server_port}{PATH}"):
            with pytest.raises(Invalid, match=r"not public.*PASSDOWN_WEBHOOK_ALLOW") as refused:
                app.admin.add_webhook(url)
            assert (refused.value.field, PATH in refused.value.detail) == ("url", False)
            with pytest.raises(Forbidden):
                app.join("ada").add_webhook(url)
        assert (app.admin.webhooks().items, receiver.connections) == ([], 0)


def test_a_name_is_checked_again_at_each_try(lite, receiver, inner, names):
    names["moving.test"] = ["127.0.0.1"]
    hook = lite.admin.add_webhook(f"http://moving.test:{receiver.server_port}/")
    names["moving.test"] = ["127.0.0.2"]
    finish(lite.admin, "One")
    deliver(lite)
    assert "not public" in lite.admin.webhooks().items[0].last_error
    assert "not public" in lite.admin.test_webhook(hook).error
    names["moving.test"] = ["127.0.0.2", "127.0.0.1"]
    assert lite.admin.test_webhook(hook).delivered
    assert (inner.connections, receiver.connections) == (0, 1)


def test_the_address_that_was_checked_is_the_one_connected_to(lite, receiver, inner, names, monkeypatch):
    hook = lite.admin.add_webhook(f"http://ada:p%40ss@fickle.test:{receiver.server_port}/in?key=1")
    assert lite.admin.test_webhook(hook).error == "The receiver's name could not be resolved."
    resolve, answers = transport.resolve, iter(["127.0.0.1", "127.0.0.2"])
    names["127.0.0.2"] = ["127.0.0.2"]
    monkeypatch.setattr(transport, "resolve", lambda host: resolve(next(answers)))
    assert lite.admin.test_webhook(hook).delivered
    [(path, headers, *_)] = receiver.arrivals
    assert (path, headers["host"]) == ("/in?key=1", f"fickle.test:{receiver.server_port}")
    assert (headers["authorization"], inner.connections) == ("Basic YWRhOnBAc3M=", 0)


def test_no_redirect_is_followed_and_no_proxy_used(lite, receiver, inner, monkeypatch):
    admin = lite.admin
    hook = admin.add_webhook(receiver.url)
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, inner.url.removesuffix(PATH))
    for status in (302, 307):
        receiver.status, receiver.headers = status, {"Location": inner.url}
        assert admin.test_webhook(hook).error == f"The receiver answered {status}, and redirects are not followed."
    assert inner.connections == 0


def test_https_checks_the_certificate_against_the_name(lite, names, tmp_path, monkeypatch):
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=a"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("right.test")]), False)
    pem, file = serialization.Encoding.PEM, tmp_path / "receiver.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(private + certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(file)
    monkeypatch.setattr(transport, "_tls", lambda: ssl.create_default_context(cafile=file))
    names["right.test"] = names["wrong.test"] = ["127.0.0.1"]
    with Receiver(tls=tls) as secure:
        right, wrong = (
            lite.admin.test_webhook(lite.admin.add_webhook(f"https://{host}.test:{secure.server_port}/"))
            for host in ("right", "wrong")
        )
    assert (right.delivered, len(secure.arrivals)) == (True, 1)
    assert wrong.error == "The receiver's certificate is not trusted, has expired, or is for another name."


def test_the_setting_takes_networks_and_single_addresses():
    def allowed(typed):
        return list(map(str, Settings.from_environment({"PASSDOWN_WEBHOOK_ALLOW": typed}).webhook_allow))

    assert allowed(" 127.0.0.1/8, ::1,") == ["127.0.0.0/8", "::1/128"]
    assert allowed("") == []
    with pytest.raises(Invalid, match="PASSDOWN_WEBHOOK_ALLOW"):
        allowed("localhost")
