import stat

import pytest

from passdown.server.features.proofs.signing_keys import install
from passdown.server.settings import Settings
from passdown.signing import KeyFile
from passdown_domain.errors import Malformed
from passdown_domain.proofs.keys import CannotSign


def test_a_rotation_is_endorsed_in_every_workspace_and_needs_no_restart(site):
    with site.serving() as app:
        tokens = [app.tokens["admin"], app.admin.add_workspace("other").token]
        old = [site.json("verify", server=app, token=token)["workspaces"][0]["verifier_key"] for token in tokens]
        site.run("admin", "rotate-key")
        for token, key in zip(tokens, old, strict=True):
            [verified] = site.json("verify", "--key", key, server=app, token=token)["workspaces"]
            assert verified["verifier_key"] != key
    assert stat.S_IMODE((site.home / "signing-key.pem").stat().st_mode) == 0o600


def test_a_node_without_the_key_serves_but_neither_signs_nor_makes_its_own(elsewhere):
    site = elsewhere()
    file = site.home / "signing-key.pem"
    with site.serving() as app:
        site.run("verify", server=app)
    file.unlink()
    with site.serving() as app:
        [warning] = install(app.store, KeyFile(app.node.settings.signing_key_file))
        assert str(file) in warning
        assert not file.exists()
        assert app.admin.claim("name:work").active
        with pytest.raises(CannotSign, match="PASSDOWN_SIGNING_KEY_FILE"):
            app.admin.checkpoint()
        assert "not signed" in site.run("export", site.home / "copy").stderr
        assert site.json("verify", site.home / "copy", status=1)["code"] == "key_not_trusted"

        assert "--lost" in site.run("admin", "rotate-key", status=1).stderr
        site.run("admin", "rotate-key", "--lost")
        assert site.json("verify", server=app, status=1)["code"] == "key_not_trusted"
        site.run("verify", "--accept-key", server=app)
        site.run("verify", server=app)

        file.write_text("not a key")
        assert "Ed25519" in install(app.store, KeyFile(app.node.settings.signing_key_file))[0]
        with pytest.raises(CannotSign, match="cannot read"):
            app.admin.checkpoint()


def test_a_key_file_is_read_however_it_was_saved_and_a_damaged_one_is_never_overwritten():
    keys = KeyFile(Settings.from_environment().signing_key_file)
    first, second = keys.add(), keys.add()
    clean = keys.path.read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        keys.path.write_bytes(clean.replace("\n", " \r\n  ").encode(encoding))
        assert keys.signer(first)
        assert keys.newest() == second
    keys.path.write_text(clean[:-40])
    with pytest.raises(Malformed):
        keys.add()
    assert keys.path.read_text() == clean[:-40]
