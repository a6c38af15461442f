"""The addresses that a webhook may reach. Without this, an admin could aim the server at its own network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from typing import TypeAlias

Address: TypeAlias = IPv4Address | IPv6Address
Network: TypeAlias = IPv4Network | IPv6Network

_UNICAST_V6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# What `is_global` lets through in some releases of Python, and the address at which Azure serves its own machines.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16", "3fff::/20")))


def may_reach(address: Address, allowed: Iterable[Network]) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if address.version == 6 and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    return _is_public(address) or any(address in network for network in allowed)


def _is_public(address: Address) -> bool:
    unicast = address in _UNICAST_V6 if address.version == 6 else not address.is_multicast
    return unicast and address.is_global and not any(address in network for network in _SPECIAL)
