import os
import secrets

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# No test may read or fill the user's own. Those that turn it on again give it a folder of their own.
os.environ["FIELDLOCK_NO_BUILD_CACHE"] = "1"

# `make quick` leaves out each test that uses one of these fixtures, which start a server, and those named below.
SLOW_FIXTURES = {"control_plane", "fieldlock_sandbox", "plane", "sandbox", "charts", "registry", "go_render"}
SLOW_PATHS = (
    "cluster/test_control_plane.py",
    "controller/test_outages.py",
    "docs/test_examples.py::test_the_page_can_be_followed",
    "flux/",
    "gitops/test_flux_artifact.py",
    "gitops/test_flux_release.py",
    "gitops/test_flux_upgrade.py",
    "gitops/test_flux_variables.py",
    "gitops/test_interruption.py",
    "gitops/test_line_ends.py",
    "gitops/test_secret_leaks.py",
    "gitops/test_selection.py",
    "gitops/test_subcharts.py",
    "gitops/test_temporary_folder.py",
    "install/test_sandbox.py",
    "oracle/",
    "scenarios/",
    "test_pytest_plugin.py",
    "webhook/test_serve.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW_PATHS) or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def control_plane(fieldlock_sandbox):
    """The one API server that all tests share."""
    return fieldlock_sandbox


@pytest.fixture
def namespace(control_plane):
    """The name of a new namespace. It is not deleted, since no controller runs that would empty it."""
    name = f"test-{secrets.token_hex(4)}"
    control_plane.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    return name
