"""Starting or joining Ray in a way that contacts no host but the cluster's own."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from groundling.errors import GroundlingError
from groundling.privacy import silence_telemetry


def is_loopback(address: str) -> bool:
    return address.startswith(("127.0.0.1", "localhost"))


def import_ray(loopback: bool) -> ModuleType:
    """Ray, set up for this process and those that it starts."""
    silence_telemetry()
    # Despite its name, this switch works everywhere. Off, Ray takes 127.0.0.1 as its address and
    # listens there alone, and does not look up its address by a route to a public DNS server.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0" if loopback else "1"
    try:
        import ray
        import ray.data
        from ray._private import node, ray_constants
        from ray._private.accelerators import TPUAcceleratorManager
    except ImportError:
        raise GroundlingError('Ray needs the extra "ray": pip install "groundling[ray]"') from None
    ray_constants.ENABLE_RAY_CLUSTER = not loopback  # in case Ray was imported before
    # Ray has no switch for these two. With the dashboard and usage reports both off, a head still
    # starts the dashboard's process, which probes three clouds' metadata services and reports that
    # reporting is off. And a node with a device that looks like a TPU asks Google's service.
    node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    TPUAcceleratorManager.get_current_node_num_accelerators = lambda: 0  # type: ignore[method-assign]
    return ray


@contextmanager
def connected(address: str) -> Iterator[ModuleType]:
    """Ray, joined to the cluster at `address`, or to a new one on this machine for "local"."""
    if "://" in address:
        raise GroundlingError(
            "Ray Data cannot run through Ray Client. Run this on one of the cluster's machines, "
            "with --ray HOST:PORT."
        )
    # A driver takes its address from the node that it runs on, so it never needs to look one up.
    ray = import_ray(loopback=True)
    if ray.is_initialized():  # the caller's own connection, which is theirs to close
        yield ray
        return
    options = {}
    if address == "local":
        options["include_dashboard"] = False
        # Other users of this machine are kept out, and Ray leaves no token in the home folder.
        os.environ.setdefault("RAY_AUTH_MODE", "token")
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    try:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise GroundlingError(f"Cannot use Ray at {address}: {cause}") from error
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        yield ray
    finally:
        ray.shutdown()
