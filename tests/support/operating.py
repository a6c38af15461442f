"""A database as its operator has it: with a server that can be stopped, commands, and SQL behind the service's back."""

import json

from click.testing import CliRunner
from sqlalchemy import text

from passdown.cli.main import passdown
from passdown.server.app import open_store
from tests.support.servers import ADMIN_TOKEN, App


class Site:
    def __init__(self, database_url, home):
        self.database_url, self.home = database_url, home
        self.settings = {"PASSDOWN_HOME": str(home), "PASSDOWN_DATABASE_URL": database_url}

    def serving(self, clock=None):
        return App(self.database_url, clock, self.settings)

    def run(self, *arguments, status=0, server=None, token=ADMIN_TOKEN):
        reaching = {"PASSDOWN_URL": server.url, "PASSDOWN_TOKEN": token} if server else {}
        arguments = [str(each) for each in arguments]
        result = CliRunner().invoke(passdown, arguments, env=self.settings | reaching, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, **settings):
        return json.loads(self.run("--json", *arguments, **settings).stdout)

    def tamper(self, *statements, **parameters):
        """Run SQL with the log's guards taken away."""
        database = open_store(self.database_url).database
        with database.writing() as connection:
            for table in ("events", "contents"):
                guards = [f"{table}_no_{change}" for change in ("update", "delete", "replace")]
                for guard in guards if connection.dialect.name == "sqlite" else [f"{table}_append_only ON {table}"]:
                    connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {guard}")
            for statement in statements:
                connection.execute(text(statement), parameters)
        database.close()
