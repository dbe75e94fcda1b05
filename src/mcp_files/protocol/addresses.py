"""Which addresses a client may connect to on a server's word."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

# From the IANA special-purpose registries, with multicast. Python's `is_global` changes between patch releases.
_NOT_GLOBAL = """
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
    192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4
    2001::/23 2001:db8::/32 2002::/16 3fff::/20
"""
_GLOBAL_WITHIN = """
    192.0.0.9/32 192.0.0.10/32
    2001:1::1/128 2001:1::2/128 2001:1::3/128 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28
"""
NOT_GLOBAL = [ip_network(block) for block in _NOT_GLOBAL.split()]
GLOBAL_WITHIN = [ip_network(block) for block in _GLOBAL_WITHIN.split()]
GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")


def is_global(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip in NAT64:  # a gateway would carry this to the IPv4 address inside it
            ip = IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip not in GLOBAL_UNICAST:
            return False
    return any(ip in block for block in GLOBAL_WITHIN) or not any(ip in block for block in NOT_GLOBAL)


@lru_cache(256)  # a client asks about the same host several times for each file
def is_loopback(host: str) -> bool:
    """Whether a URL's host names this machine, without asking a resolver."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Allowlist:
    """An operator's exceptions: host names, addresses and CIDR blocks."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self._names: set[str] = set()
        self._blocks: list[IPv4Network | IPv6Network] = []
        for entry in entries:
            try:
                self._blocks.append(ip_network(entry.strip().strip("[]"), strict=False))
            except ValueError:
                self._names.add(entry.strip().lower().rstrip("."))

    def __contains__(self, host: str) -> bool:
        try:
            ip = ip_address(host)
        except ValueError:
            return host.lower().rstrip(".") in self._names
        return any(ip in block for block in self._blocks)

    def permits(self, host: str, address: str) -> bool:
        """Whether a client may connect to `address`, to which the target's `host` resolved."""
        return is_global(address) or host in self or address in self
