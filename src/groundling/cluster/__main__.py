"""`python -m groundling.cluster start ...` is `ray start ...` without its calls to the outside."""

import argparse
import sys

from groundling.cluster.connection import import_ray, is_loopback
from groundling.errors import GroundlingError


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--node-ip-address", default="127.0.0.1")
    try:
        import_ray(loopback=is_loopback(parser.parse_known_args()[0].node_ip_address))
    except GroundlingError as error:
        sys.exit(f"groundling: {error}")
    from ray.scripts.scripts import main as ray_command

    ray_command()


main()
