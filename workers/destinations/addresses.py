"""Keeps destinations away from link-local addresses, where a cloud gives out the machine's own credentials.

Private and loopback addresses are allowed, because that is where a site's other systems are.
"""

import asyncio
import ipaddress
import socket
from contextlib import suppress

from watchline.vision.errors import InputError

_METADATA_OVER_IPV6 = ipaddress.ip_address("fd00:ec2::254")


def check_address(host: str) -> None:
    """Raises InputError for a link-local address, however it is spelt. A name passes."""
    address: ipaddress.IPv4Address | ipaddress.IPv6Address
    try:
        # As the system's resolver reads it: 0xa9fea9fe and 169.254.43518 are addresses too.
        address = ipaddress.IPv6Address(host) if ":" in host else ipaddress.IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_link_local or address == _METADATA_OVER_IPV6:
        raise InputError(f"{address} is a link-local address, which is not allowed")


async def check_name(host: str) -> None:
    """The same for every address that the name has just now. One without any is left for the connection to fail on."""
    check_address(host)
    with suppress(socket.gaierror, UnicodeError):
        for *_, address in await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM):
            check_address(str(address[0]))
