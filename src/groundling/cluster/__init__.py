"""Work on many machines, scheduled by Ray Data. Ray itself is imported only when it is used."""

from groundling.cluster.features import encode_sources
from groundling.cluster.work import run_on_ray

__all__ = ["encode_sources", "run_on_ray"]
