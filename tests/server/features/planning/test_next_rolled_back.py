"""A command may run more than once, and must keep nothing from a run that was rolled back."""

import asyncio

from passdown.server.eventstore import writer
from passdown.server.features.leases.granting import grant_claim
from passdown.server.features.planning.commands import claim_next
from passdown.server.runtime.context import create_context
from passdown.wire.planning import NextLease
from passdown_domain.leases.rules import Claim
from tests.support.servers import ADMIN_TOKEN


class ClaimsOnlyOnce:
    prefetch, runs = (), 0

    def run(self, uow):
        self.runs += 1
        if self.runs == 1:
            grant_claim(uow, Claim(("path:src/**",), None, "admin", "exclusive", 60))


class Crashes:
    prefetch = ()

    def run(self, uow):
        raise RuntimeError


def test_next_does_not_pass_over_work_for_a_lease_that_was_rolled_back(lite, monkeypatch):
    monkeypatch.setattr(writer, "_SLICE_SECONDS", 60)
    thread, rival = lite.admin.add("Store carts", paths="src/**"), ClaimsOnlyOnce()

    async def in_one_batch():
        context = await create_context(lite.node, ADMIN_TOKEN)

        async def submit(command):
            await lite.node.writer.submit(context.workspace, command, type(command).__name__)

        batch = submit(rival), claim_next(context, NextLease()), submit(Crashes())
        return await asyncio.gather(*batch, return_exceptions=True)

    _, lease, _ = lite.run(in_one_batch())
    assert rival.runs == 2
    assert lease.resources == (f"thread:{thread.id}", "path:src/**")
