import pytest

from fieldlock.plan.dry_run.sandbox.server import Sandbox


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox
