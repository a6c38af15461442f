import re

from tests.support.pages import Visitor, words


def test_an_admin_adds_tests_and_removes_a_webhook_on_its_page(lite, receiver):
    with Visitor(lite) as admin:
        admin.sign_in()
        added = admin.submit("/webhooks", do="add", url=receiver.url, name="Team chat", **{"kind-question": "on"})
        assert re.search(r"whsec_\S+ .*Team chat Working Question of the workspace", words(added))
        listed = admin.get("/webhooks").text
        assert ("whsec_" in listed, receiver.url in listed) == (False, False)

        assert "The test message arrived" in words(admin.submit("/webhooks", do="test"))
        receiver.status = 500
        assert "did not arrive" in words(admin.submit("/webhooks", do="test"))
        assert len(receiver.arrivals) == 2

        admin.submit("/webhooks", do="remove")
        assert lite.admin.webhooks().items == []
        refused = admin.submit("/webhooks", do="add", url=receiver.url, name="Kept", **{"kind-mention": "on"})
        assert (refused.status_code, 'value="Kept"' in refused.text) == (422, True)
    assert lite.http("ada").get("/webhooks").status_code == 403
