"""Ports for the tests' servers."""

import os
import socket
from contextlib import suppress
from itertools import count

# Below those that the system hands out, one of which a client may take before its server is up.
_FIRST, _MANY = 20_000, 12_000
_turns = count(os.getpid() * 997)


def free_port():
    while True:
        port = _FIRST + next(_turns) % _MANY
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
