"""A receiver that fails, hangs and recovers while the node that sends to it is killed."""

from contextlib import ExitStack
from itertools import groupby

import psutil
import standardwebhooks

from tests.server.features.webhooks.receivers import HANG, PATH, Receiver, finish
from tests.support.servers import ForkedServer
from tests.support.waiting import until


def connected_to(receiver, node):
    return any(it.raddr[1:] == (receiver.server_port,) for it in psutil.Process(node.process.pid).net_connections())


def test_messages_arrive_in_order_through_failures_and_a_killed_node(database_url, home):
    with ExitStack() as running:
        flaky, steady = running.enter_context(Receiver()), running.enter_context(Receiver())
        nodes = [
            running.enter_context(ForkedServer(home, database_url, webhook_allow="127.0.0.1"))
            for _ in range(1 if database_url.startswith("sqlite") else 2)
        ]
        admin = nodes[0].admin
        secret = admin.add_webhook(flaky.url).secret
        admin.add_webhook(steady.url)
        finish(admin, "Task 1")
        until(lambda: flaky.arrivals)

        flaky.status = 500
        finish(nodes[-1].admin, "Task 2", "Task 3")
        until(lambda: flaky.arrivals[-1].status == 500)
        flaky.status = HANG
        until(lambda: flaky.hanging, seconds=5)
        finish(admin, "Task 4")
        until(lambda: [each.pending for each in admin.webhooks().items] == [3, 0])
        assert (flaky.hanging, admin.webhooks().items[0].last_error) == (1, "The receiver answered 500.")

        [sender] = [node for node in nodes if connected_to(flaky, node)]
        flaky.status = 204
        sender.kill()
        if len(nodes) == 1:
            sender.start()
        survivor = next((node for node in nodes if node is not sender), sender).admin
        finish(survivor, "Task 5")
        until(lambda: [each.pending for each in survivor.webhooks().items] == [0, 0])

    titles = [f"Task {number}" for number in range(1, 6)]
    runs = [key for key, _ in groupby(zip(flaky.labels, (each.id for each in flaky.arrivals), strict=True))]
    assert [label for label, _ in runs] == steady.labels == titles
    assert len({id_ for _, id_ in runs}) == 5
    assert [each.json["data"]["label"] for each in flaky.arrivals if each.status == 204] == titles
    for each in flaky.arrivals:
        standardwebhooks.Webhook(secret).verify(each.body, each.headers)
    logs = "".join(node.log.read_text() for node in nodes)
    assert ["a webhook failed" in logs, PATH in logs, secret[6:] in logs, "Traceback" in logs] == [True, *[False] * 3]
