"""Python loads this in each process of a test cluster. It notes and stops calls to other hosts."""

import os
import socket
import sys

OWN = ("127.", "::1", "localhost", socket.gethostname())


def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host and not str(host).startswith(OWN):
        note(f"called {host}")
        raise PermissionError(f"{host} is outside the test cluster")


def note(line):
    with open(os.environ["GUARD_LOG"], "a") as log:  # noqa: PTH123
        log.write(line + "\n")


note(f"usage reports {os.environ.get('RAY_USAGE_STATS_ENABLED')}: {' '.join(sys.orig_argv[1:3])}")
sys.addaudithook(guard)
