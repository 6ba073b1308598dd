"""Collections larger than one machine: ordinary databases as shards, worked on by Dask."""

from ._manifest import Place
from ._shards import Shards

__all__ = ["Place", "Shards"]
