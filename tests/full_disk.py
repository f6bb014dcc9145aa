"""Real failures of writing, with no disk to fill."""

import resource
from contextlib import contextmanager


@contextmanager
def files_limited_to(size):
    """The kernel refuses any write past `size` bytes of a file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
