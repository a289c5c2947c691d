"""`python -m groundling.cluster start ...` is `ray start ...` without its calls to the outside."""

import argparse
import sys

from groundling.cluster.connection import LOOPBACK, import_ray, kept_private
from groundling.errors import GroundlingError


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--node-ip-address", default=LOOPBACK)
    try:
        import_ray()
    except GroundlingError as error:
        sys.exit(f"groundling: {error}")
    from ray.scripts.scripts import main as ray_command

    with kept_private(parser.parse_known_args()[0].node_ip_address):
        ray_command()


if __name__ == "__main__":
    main()
