"""What Prometheus can read of a node. No label holds a workspace, a participant or anything that they wrote."""

import os

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 60)

REQUEST_SECONDS = Histogram(
    "passdown_request_seconds", "Time until an answer starts.", ("method", "route", "status"), buckets=_SECONDS
)
BATCH_SECONDS = Histogram(
    "passdown_batch_seconds", "Time of a write transaction, with its wait for the lock.", buckets=_SECONDS
)
BATCH_COMMANDS = Histogram("passdown_batch_commands", "Commands in a write transaction.", buckets=(1, 4, 16, 64, 256))
STORAGE_FAULTS = Counter("passdown_storage_faults", "Reads and batches that the database failed.")


def exposition() -> bytes:
    """This process's figures, or with several workers those of them all."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
