"""The rule alone: nothing here opens a socket."""

from ipaddress import ip_address, ip_network

import pytest

from passdown_domain.webhooks.networks import may_reach
from passdown_domain.webhooks.subscriptions import format_for

NOT_PUBLIC = """
0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.200 192.168.0.1 198.18.0.1 224.0.0.1
240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1
2002:a00:1:: fc00::1 fe80::1 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_out_of_reach(address):
    assert not may_reach(ip_address(address), [])


@pytest.mark.parametrize("address", ["11.0.0.1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2600::1"])
def test_a_public_address_is_in_reach(address):
    assert may_reach(ip_address(address), [])


def test_an_allowed_network_opens_only_itself():
    reached = [
        may_reach(ip_address(it), [ip_network("10.1.0.0/16")])
        for it in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1", "::1")
    ]
    assert reached == [True, True, False, False]


def test_the_host_suggests_the_format():
    assert format_for("hooks.slack.com", "/services/T/B/x") == "slack"
    assert format_for("ptb.discord.com", "/api/webhooks/1/x") == "discord"
    assert format_for("discord.com", "/api/webhooks/1/x/slack") == "slack"
    assert format_for("notdiscord.com", "/api/webhooks/1/x") == "standard"
