"""A workspace full of what a member and a task must never see, and a way to tell whether a text shows any of it."""

import base64
import html
import re

from passdown_domain.evidence.snapshots import Snapshot
from passdown_domain.identity.participants import hash_token
from tests.support.evidence import CERTIFIED, UNCERTIFIED, Solver
from tests.support.handoffs import artifact
from tests.support.texts import HANDOFF, REPLY


class Stage:
    """`hidden` is for auditors alone. `viewer` is an open task with endpoints of its own among it."""

    def __init__(self, server):
        admin, ada = server.admin, server.join("ada")
        settings = {"coefficient": "0.123456789", "resolution": "0.000000001", "idempotency_key": "registered"}
        self.apparatus = admin.register_apparatus(CERTIFIED, certified_version="v1", **settings)
        self.solved = solved = Solver(server, self.apparatus, series="trial")
        self.calibration = solved.calibrate(rationale="a private rationale")
        self.estimate = solved.estimate(self.calibration.id)
        self.integration = solved.integrate(self.estimate)
        solved.post("estimate_parameters", json={"a private mistake": 1})
        solved.post(
            "finish", key="finished", json={"summary": "OCCURS", "integration_fact_id": self.integration.fact_id}
        )

        self.service = ada.register_apparatus(UNCERTIFIED, kind="external")
        self.reported = ada.observe(
            self.service, "latency", 212, "ms", method="wrk", files=Snapshot(digest="0" * 64, count=0)
        )
        self.thread = ada.post(HANDOFF, cites=[self.calibration.id], keywords=["calibration"])
        ada.reply(self.thread, REPLY, cites=[self.reported.id])
        self.artifact, self.lease = ada.publish(artifact()), ada.claim(f"thread:{self.thread.id}")

        self.question, withdrawn = self._withdrawn_talk(admin, ada)

        admin.change_apparatus(self.apparatus, certified_version="v2", coefficient="-0.198765432")
        self.viewer = Solver(server, self.apparatus)
        self.viewer.recall(self.calibration.id)
        self.hidden = {
            "0.123456789",
            "0.198765432",
            self.calibration.after,
            self.viewer.calibrate().after,
            self.estimate.fact_id,
            self.integration.fact_id,
            *self.estimate.interval,
            *self.integration.reduction,
            *withdrawn,
            "a private rationale",
            "a private mistake",
            '"summary":"OCCURS"',
            '"correct":true',
            '"correct":1',
            '"supported":true',
            '"supported":1',
        }
        self.for_nobody = {
            form for each in (solved, self.viewer) for form in (each.task.token, hash_token(each.task.token))
        }
        self.seq = server.events()[-1].seq

    def _withdrawn_talk(self, admin, ada):
        """A comment of each kind, whose text was then withdrawn."""
        texts = [f"a withdrawn {kind}" for kind in ("comment", "question", "option", "answer", "submission", "review")]
        said = [ada.comment(self.thread, texts[0]), ada.ask(self.thread, texts[1], options=texts[2])]
        said.append(admin.answer(said[1], texts[3]))
        said.append(ada.submit(self.lease, texts[4]).conversation.submission)
        said.append(admin.request_changes(self.thread, texts[5]))
        for each in said:
            admin.withdraw(each)
        self.lease = ada.claim(f"thread:{self.thread.id}")
        return said[1], texts

    def shown_in(self, text):
        """What the text gives away, also through base64, HTML, CSV, or JSON inside JSON."""
        text = html.unescape(text).replace('""', '"')
        encoded = (each for each in re.findall(r'"([A-Za-z0-9+/]{8,}={0,2})"', text) if len(each) % 4 == 0)
        text = " ".join([text.replace("\\", ""), *(base64.b64decode(each).decode("latin-1") for each in encoded)])
        return {each for each in self.hidden | self.for_nobody if each in text}
