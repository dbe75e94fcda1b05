"""`check client`: a scripted server that misbehaves in each way that the client rules cover."""

from .adapter import AdapterError
from .runner import check_client

__all__ = ["AdapterError", "check_client"]
