"""Publishing, finding and resuming handoffs."""

from collections.abc import Iterable

from passdown.client.arguments import Id, id_of, several
from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire.artifacts import Discovery, DiscoveryQuery, Published, ResumeQuery, Resumption
from passdown_domain.artifacts.candidates import DEFAULT_CANDIDATES, digest_named


class Artifacts(Operations):
    @operation
    def publish(self, file: bytes, *, idempotency_key: str | None = None) -> Steps[Published]:
        """Store a handoff file's bytes for the whole workspace. Give the `sha256` to `post` as its `artifact`."""
        return self._write("/api/artifacts", Published, bytes(file), idempotency_key)

    @operation
    def artifact(self, sha256: str) -> Steps[bytes]:
        """The exact bytes that were published."""
        return self._get(f"/api/artifacts/{segment(sha256, 'sha256')}", bytes)

    @operation
    def discover(self, words: str | Iterable[str] = "", *, limit: int = DEFAULT_CANDIDATES) -> Steps[Discovery]:
        """The threads and artifacts that match any of the words, or the newest. The user chooses among them."""
        return self._get("/api/discover", Discovery, DiscoveryQuery(q=" ".join(several(words) or ()), limit=limit))

    @operation
    def resume(self, handoff: Id, *, full: bool = False) -> Steps[Resumption]:
        """Where a thread stands, or a published artifact by its digest. This changes nothing and claims nothing."""
        name = id_of(handoff)
        digest = digest_named(name)
        path = f"artifacts/{digest}" if digest else f"threads/{segment(name.removeprefix('thread:'), 'thread')}"
        return self._get(f"/api/{path}/resume", Resumption, ResumeQuery(full=full))
