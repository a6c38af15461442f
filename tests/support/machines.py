"""A state machine that gives each command both to a model and to a new workspace of a real server."""

import itertools
from contextlib import ExitStack

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine

from passdown import Client
from passdown.errors import Refusal

NAMES = ("ada", "bo")

people = st.sampled_from(NAMES)
_workspaces = itertools.count()


class Refused(Exception):
    """A model's refusal. Its argument is the code."""


class AgainstModel(RuleBasedStateMachine):
    """`outcomes` counts the commands that were carried out, and the codes of those that were refused."""

    def __init__(self, app, outcomes):
        super().__init__()
        self.app, self.outcomes, self.closing = app, outcomes, ExitStack()
        self.admin = self.connect(app.admin.add_workspace(f"team-{next(_workspaces)}").token)
        self.clients = {name: self.connect(self.admin.add_participant(name).token) for name in NAMES}

    def connect(self, token):
        return self.closing.enter_context(Client(self.app.url, token, retry_seconds=0))

    def answers(self, name, modelled, real):
        """The model's answer and the server's. Either both refuse alike, or neither does."""
        try:
            expected, code = modelled(), None
        except Refused as refused:
            expected, code = None, refused.args[0]
        try:
            answer, refusal = real(), None
        except Refusal as refused:
            answer, refusal = None, refused.code
        assert refusal == code
        self.outcomes.update([code or name])
        return expected, answer
