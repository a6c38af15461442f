"""What `passdown mcp` does between an agent and the server, as the one of the three that knows the working copy."""

import asyncio
import json
from contextlib import suppress
from typing import Any

import msgspec

from passdown import Client
from passdown.cli.commands.evidence.bridging import observed_here, with_latest_run, with_standing
from passdown.cli.support import claims, plans
from passdown.cli.support.context import RETRY_SECONDS
from passdown.cli.support.local_leases import LocalLeases
from passdown.client.arguments import spaced
from passdown.client.operations import Unreachable
from passdown.mcp import catalogue, results
from passdown.mcp.habits import as_meant
from passdown.mcp.protocol import Offering, serve_stdio
from passdown.mcp.relay import Relay
from passdown.mcp.results import Result
from passdown_domain.errors import PassdownError, Refusal
from passdown_domain.leases.rules import LeaseLost

_GLANCE_SECONDS = 3
_UNSURE = "If this was a write, it may have been made: look with `history` before you repeat it."


class Bridge:
    """It finds its server anew for each call, so one that is started or logged in to later needs no restart."""

    def __init__(self, profile: str | None) -> None:
        self._profile = profile

    async def serve(self) -> None:
        instructions = catalogue.INSTRUCTIONS
        with suppress(PassdownError):
            async with self._glance() as relay:
                instructions = await relay.instructions()
        await serve_stdio(Offering(instructions, self._tools, self._use))

    def _glance(self) -> Relay:
        """For what has a fallback. An agent's start must not wait for a server that is down."""
        return Relay(profile=self._profile, timeout=_GLANCE_SECONDS, retry_seconds=0)

    def _client(self) -> Client:
        return Client(profile=self._profile, retry_seconds=RETRY_SECONDS)

    async def _tools(self) -> list[dict[str, Any]]:
        try:
            async with self._glance() as relay:
                return await relay.tools()
        except PassdownError:
            return catalogue.for_participants()

    async def _use(self, name: str, arguments: bytes) -> Result:
        try:
            arguments = await asyncio.to_thread(_in_this_working_copy, name, as_meant(name, arguments))
            arguments = await asyncio.to_thread(with_latest_run, self._client, arguments)
            if observed := await asyncio.to_thread(observed_here, self._client, name, arguments):
                return observed
            async with Relay(profile=self._profile, retry_seconds=RETRY_SECONDS) as relay:
                result = await relay.use(name, arguments)
        except Refusal as refusal:
            return results.refused(refusal)
        except Unreachable as error:
            return results.failed("unreachable", f"{error} {_UNSURE}")
        except (PassdownError, OSError) as error:
            return results.failed("failed", str(error))
        if name in ("claim", "status", "release"):
            # The write has been made, and its answer matters more than the note of it.
            with suppress(PassdownError, OSError):
                await asyncio.to_thread(self._keep_track, name, arguments, json.loads(result.text))
        with suppress(PassdownError, OSError):  # The server's answer is true without it, and claims nothing of here.
            result = await asyncio.to_thread(with_standing, self._client, name, arguments, result)
        return result

    def _keep_track(self, name: str, arguments: bytes, answer: dict[str, Any]) -> None:
        """Remember leases as the commands do, so that they and the pre-commit check know them."""
        taken = name == "claim" and answer.get("active")
        ended = "id" in answer and not answer["active"]
        if taken or ended or (name == "release" and answer.get("code") == LeaseLost.code):
            with self._client() as client:
                if taken:
                    LocalLeases(client).add(client.get_lease(answer["id"]))
                else:
                    LocalLeases(client).forget(answer.get("id") or json.loads(arguments)["lease_id"])


class _Places(msgspec.Struct):
    id: str | None = None
    subject: str | None = None
    resource: str | None = None
    resources: list[str] | None = None
    paths: list[str] | None = None
    repository: str | None = None


def _in_this_working_copy(name: str, arguments: bytes) -> bytes:
    """Let a path mean what it does to `passdown claim` here. All else, and whatever is wrong, is left as it came."""
    if name not in ("claim", "show", "history", "post", "plan"):
        return arguments
    try:
        members = msgspec.json.decode(arguments, type=dict[str, msgspec.Raw])
        given = msgspec.json.decode(arguments, type=_Places)
    except (msgspec.DecodeError, RecursionError):
        return arguments
    if name in ("post", "plan"):
        return msgspec.json.encode(members | plans.placed(given.paths, given.repository)) if given.paths else arguments
    named = [typed for typed in (given.id, given.subject, given.resource, *(given.resources or ())) if typed]
    if not catalogue.names_a_path(named):
        return arguments
    placed: dict[str, Any] = {}
    if given.id:
        placed["id"] = claims.resource_of(given.id, given.repository)
    if given.subject:
        (placed["subject"],) = claims.resources_of([given.subject], given.repository, follow_links=False)
    if bool(given.resource) != bool(given.resources):
        resources = claims.resources_of(given.resources or [given.resource or ""], given.repository)
        several = given.resources or len(resources) > 1
        placed |= {"resource": None, "resources": resources} if several else {"resource": resources[0]}
    if name != "history":
        where = claims.where(given.repository, named)
        placed["repository"] = where["repository"] or catalogue.NO_REPOSITORY
        if aliases := where["repository_aliases"]:
            placed["repository_aliases"] = aliases if name == "claim" else spaced(aliases)
    return msgspec.json.encode(members | placed)
