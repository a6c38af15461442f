from base64 import b64decode

import pytest

from passdown.signing import check_signature
from passdown_domain.errors import Invalid
from passdown_domain.events import content_digest
from passdown_domain.proofs import merkle
from passdown_domain.proofs.notes import Checkpoint, Note, public_key_of


def signed(client):
    note, key = Note.parse(client.checkpoint()), client.log_key()
    checkpoint = Checkpoint.parse(note.text)
    assert note.is_signed_by(checkpoint.origin, public_key_of(key.verifier_key), check_signature)
    return checkpoint


def test_proofs_lead_to_the_signed_roots_and_reading_them_writes_nothing(app):
    reader, admin = app.join("rae", "reader"), app.admin
    checkpoints = []
    for n in range(32):
        admin.claim(f"name:{n}")
        checkpoints += [signed(reader)] if n % 5 == 0 or n == 31 else []
    last = checkpoints[-1]
    entries = list(reader.each(reader.log_entries, limit=7))
    assert [entry.seq for entry in entries] == list(range(1, last.size + 1))
    for old in checkpoints:
        proof = reader.consistency_proof(old.size, last.size).proof
        assert merkle.verify_consistency(old.size, last.size, old.root, last.root, proof)
        for seq in (1, old.size // 2, old.size):
            found = reader.inclusion_proof(seq, old.size)
            assert found.leaf == entries[seq - 1].leaf
            assert merkle.verify_inclusion(found.index, old.size, merkle.leaf_hash(found.leaf), found.proof, old.root)
    assert signed(reader) == last
    assert len(app.events()) == last.size


def test_the_routes_speak_text_and_base64_under_their_fixed_names(lite):
    http = lite.http()
    answer = http.get("/api/log/checkpoint")
    assert answer.headers["content-type"] == "text/plain; charset=utf-8"
    assert answer.text.splitlines()[4].startswith("— passdown/ws_")
    included = http.get("/api/log/proof/inclusion?seq=1&size=2").json()
    assert b64decode(included["leaf"]).startswith(b"passdown-leaf/1\n")
    assert http.get("/api/log/proof/consistency?from=1&to=2").json() == {"from": 1, "to": 2, "proof": included["proof"]}
    assert [item["seq"] for item in http.get("/api/log/entries?after=2&limit=1").json()["items"]] == [3]


def test_a_proof_outside_the_log_is_refused_by_its_field(lite):
    admin = lite.admin
    for prove, numbers, field in [
        (admin.inclusion_proof, (0, 2), "seq"),
        (admin.inclusion_proof, (3, 2), "seq"),
        (admin.inclusion_proof, (1, 2**53 - 1), "size"),
        (admin.consistency_proof, (0, 2), "from"),
        (admin.consistency_proof, (3, 2), "from"),
        (admin.consistency_proof, (1, 999), "to"),
    ]:
        with pytest.raises(Invalid) as refusal:
            prove(*numbers)
        assert refusal.value.field == field


def test_a_salt_is_shown_only_with_its_content(lite):
    admin, reader = lite.admin, lite.join("rae", "reader")
    seq = admin.status(admin.claim("name:x"), "working", note="half way").seq

    def entry(client, seq=seq):
        return client.log_entries(after=seq - 1, limit=1).items[0]

    shown = entry(reader)
    assert content_digest(shown.salt, shown.content).encode() in shown.leaf
    lite.http().post(f"/api/events/{seq}/withdraw", json={}).raise_for_status()
    assert (entry(reader).leaf, entry(reader).salt, entry(reader).content) == (shown.leaf, None, None)
    assert entry(admin) == shown
    token_hash = entry(admin, lite.events(type="participant.added")[0].seq)
    assert (token_hash.salt, token_hash.content) == (None, None)


def test_a_new_workspace_signs_its_own_log_with_the_servers_key(lite):
    other = lite.client(lite.admin.add_workspace("other").token)
    assert signed(other).workspace != signed(lite.admin).workspace
    assert other.log_key().public_key == lite.admin.log_key().public_key
