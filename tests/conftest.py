import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.serving import reference

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """`serve(*options, **settings)` gives a running reference server. A module's equal calls share one."""
    running = {}
    with ExitStack() as stack:

        def start(*options, **settings):
            key = (options, tuple(settings.items()))
            if key not in running:
                running[key] = stack.enter_context(reference(tmp_path_factory.mktemp("serve"), *options, **settings))
            return running[key]

        yield start


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every service and tool, so a skip there is a hole in the run."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
