"""The application's routes and its OpenAPI document, for tests that must cover all of them."""

import json
import tempfile
from contextlib import closing

from passdown.server.app import create_app, open_store
from passdown.server.http import openapi
from passdown.server.settings import Settings

with tempfile.TemporaryDirectory() as _home:
    _settings = Settings.from_environment({"PASSDOWN_HOME": _home})
    with closing(open_store(_settings.database_url)) as _store:
        APPLICATION = create_app(_store, _settings)

ENDPOINTS = openapi.endpoints(APPLICATION)
DOCUMENT = json.loads(json.dumps(openapi.document(APPLICATION)))
