"""Fills PASSDOWN_DATABASE_URL with every type of event, and prints the tokens that are still valid.

The released code runs this, so its imports are that release's modules and never follow a move of today's.
"""

import json
import os
import time
from contextlib import closing
from pathlib import Path

from passdown.service import archives, signing_keys
from passdown.settings import Settings
from passdown.store.database import open_database

from passdown.signing import KeyFile
from passdown_domain.clock import seconds
from passdown_domain.events import EVENT_TYPES
from tests.formats.make import evidence, team, work
from tests.support.servers import App, Clock

settings, clock = Settings(), Clock()
url, keys, backup = settings.database_url, KeyFile(settings), Path("backup.jsonl")
clock.instant = seconds(time.time() - 3 * 3600)


def quiet(*_):
    pass


with App(url, clock, dict(os.environ)) as app:
    team(app)
    work(app, evidence(app))
    signing_keys.rotate_all(app.database, keys, lost=False)
    archives.write(app.database, keys, backup, "backup", None, quiet)
    tokens = {name: app.tokens[name] for name in ("admin", "ada", "Zoë")}
with closing(open_database(url, clock)) as database:
    archives.restore_file(database, keys, backup, Path("replaced.jsonl"), quiet)
with App(url, clock, dict(os.environ)) as app:
    # No expiry is left for a real server to record at a moment of its own choosing.
    clock.move(2 * 3600)
    app.tidy()
    assert not app.admin.leases().items
    types = {event.type for event in app.events()}

print(json.dumps({"tokens": tokens, "types_left_out": sorted(EVENT_TYPES.keys() - types)}))
