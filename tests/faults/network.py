"""Two network namespaces and a cable between them. They have no names, and end with their last process."""

import ctypes
import os
import subprocess
from contextlib import ExitStack, contextmanager

_CLONE_NEWNET = 0x40000000
_FILTER = "table ip cut {{ chain arriving {{ type filter hook input priority 0; {rules} }}; }}"


class Namespace(ExitStack):
    def __init__(self):
        super().__init__()
        with _coming_back():
            _libc("unshare", _CLONE_NEWNET)
            self._descriptor = self.enter_context(_present())
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"
        self.run("ip", "link", "set", "lo", "up")

    @contextmanager
    def entered(self):
        """The sockets, threads and processes that this thread makes meanwhile are inside, and stay there."""
        with _coming_back():
            _libc("setns", self._descriptor, _CLONE_NEWNET)
            yield

    def run(self, *command):
        with self.entered():
            subprocess.run(command, check=True)

    @contextmanager
    def dropping(self, *matches):
        """Packets are dropped as they arrive, since the sender would hear of any that were dropped as they left."""
        self.run("nft", _FILTER.format(rules=" ".join(f"{match} drop;" for match in matches)))
        try:
            yield
        finally:
            self.run("nft", "delete table ip cut")


class Network(ExitStack):
    """The far side has an address for each of `names`, so that each can be cut off alone."""

    SUBNET = "10.0.0.0/24"

    def __init__(self, *names):
        super().__init__()
        self.near, self.far = self.enter_context(Namespace()), self.enter_context(Namespace())
        self.addresses = {name: f"10.0.0.{number}" for number, name in enumerate(names, 2)}
        self.near.run("ip", "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", self.far.path)
        for side, addresses in ((self.near, ["10.0.0.1"]), (self.far, self.addresses.values())):
            for address in addresses:
                side.run("ip", "address", "add", f"{address}/24", "dev", "cable")
            side.run("ip", "link", "set", "cable", "up")

    @contextmanager
    def cut(self, name):
        address = self.addresses[name]
        with self.far.dropping(f"ip daddr {address}"), self.near.dropping(f"ip saddr {address}"):
            yield


def may_make_namespaces():
    return subprocess.run(["unshare", "--net", "true"], stderr=subprocess.DEVNULL).returncode == 0


@contextmanager
def _present():
    descriptor = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _coming_back():
    with _present() as before:
        try:
            yield
        finally:
            _libc("setns", before, _CLONE_NEWNET)


def _libc(function, *arguments):
    """`os` has these calls from Python 3.12."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
