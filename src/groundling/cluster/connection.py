"""Starting or joining Ray in a way that contacts no host but the cluster's own."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from groundling.errors import GroundlingError, first_line
from groundling.privacy import silence_telemetry

LOOPBACK = "127.0.0.1"


def import_ray() -> ModuleType:
    silence_telemetry()
    try:
        import ray
        import ray.data
    except ImportError:
        raise GroundlingError('Ray needs the extra "ray": pip install "groundling[ray]"') from None
    return ray


@contextmanager
def kept_private(own_address: str) -> Iterator[None]:
    """Switch off the calls to the outside for which Ray has no setting.

    A release of Ray that renames one of these parts fails here, before it can make the call.
    """
    from unittest.mock import patch

    tpus = "ray._private.accelerators.TPUAcceleratorManager.get_current_node_num_accelerators"
    with (
        # With the dashboard and usage reports both off, a head still starts the dashboard's
        # process, which probes three clouds' metadata services and reports that reporting is off.
        patch("ray._private.node.Node.start_api_server"),
        # A node with a device that looks like a TPU asks Google's metadata service about it.
        patch(tpus, return_value=0),
        # Ray finds its own address by routing to a public DNS server, and then listens widely.
        patch("ray._private.services.node_ip_address_from_perspective", return_value=own_address),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", True),
        # Despite its name, this stops the same look-up in the processes that Ray starts, on any
        # system. They are told their node's address.
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
    ):
        yield


@contextmanager
def connected(address: str) -> Iterator[ModuleType]:
    """Ray, joined to the cluster at `address`, or to a new one on this machine for "local"."""
    if "://" in address:
        raise GroundlingError(
            "Ray Data cannot run through Ray Client. Run this on one of the cluster's machines, "
            "with --ray HOST:PORT."
        )
    ray = import_ray()
    if ray.is_initialized():  # the caller's own connection, which is theirs to close
        yield ray
        return
    if address not in ("local", "auto"):
        _check_reachable(address)
    # Ray's core prints as an error a caution that is meant for Ray Data itself, on every run.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    with kept_private(LOOPBACK):  # a driver that joins a cluster takes its node's address
        try:
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                cause = first_line(error)
                raise GroundlingError(f"Cannot use Ray at {address}: {cause}") from error
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            yield ray
        finally:
            ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself goes on trying a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise GroundlingError(f"A Ray address is HOST:PORT or local, not '{address}'.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise GroundlingError(f"No Ray cluster answers at {address}: {error}.") from error
