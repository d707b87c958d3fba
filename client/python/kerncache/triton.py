"""The public name of the adapter for Triton. Importing this module installs the adapter.

TRITON_CACHE_MANAGER=kerncache.triton:CacheManager does so when Triton first uses its cache.
"""

from .adapters._seams import SeamError as SeamError
from .adapters.triton import CacheManager

__all__ = ["CacheManager"]
