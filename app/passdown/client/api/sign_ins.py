"""Signing in to the web pages."""

from passdown.client.operations import Operations, Steps
from passdown.client.transport import operation
from passdown.wire.sign_ins import SignInLink


class SignIns(Operations):
    @operation
    def sign_in_link(self) -> Steps[SignInLink]:
        """Make a link that signs one browser in as you. Put the server's address before its `path`."""
        return self._write("/api/sign-in-links", SignInLink)
