"""The statements that a server sends to its database."""

from sqlalchemy import event

from passdown.server.eventstore.databases import bulk


def recorded(monkeypatch, *engines):
    """A list that gains each statement with its parameters, whether or not it goes through SQLAlchemy."""
    sent, run = [], bulk._run

    def recording(connection, statement, *parameters):
        if connection.engine in engines:
            sent.append((statement, tuple(parameters[0] if len(parameters) == 1 else parameters)))
        return run(connection, statement, *parameters)

    monkeypatch.setattr(bulk, "_run", recording)
    for engine in engines:
        event.listen(engine, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
    return sent
