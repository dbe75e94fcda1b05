import pytest

from tests.production.backend import Backend
from tests.server.conftest import clock, server, start
from tests.storage.services import bucket, minio, redis_server

__all__ = ["bucket", "clock", "minio", "redis_server", "server", "start"]


@pytest.fixture
def backend():
    with Backend().serving() as running:
        yield running
