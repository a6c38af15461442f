"""Letting a command clean up when it is told to stop."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP leave the block as Ctrl-C does, so that it can tidy up. `nohup` is respected."""
    fatal = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    in_charge = threading.current_thread() is threading.main_thread()  # No other may set a handler.
    caught = [each for each in fatal if in_charge and signal.getsignal(each) == signal.SIG_DFL]
    for each in caught:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)
