"""Asking a server about plans, briefly."""


def ready(client, **query):
    return [each.id for each in client.threads(ready=True, **query).items]


def waits(client, thread, **query):
    """What a thread waits on, each as its kind and id, and the ancestor if it is inherited."""
    found = client.thread(thread, **query).waiting_on
    return [tuple(filter(None, (each.kind, each.id, each.through))) for each in found]


def finish(client, thread, note=None):
    return client.status(client.claim(f"thread:{thread.id}"), "done", note)
