"""The sandbox as a pytest fixture. pytest loads this module in every run, so it imports nothing until asked."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from fieldlock.cluster.sandbox.control_plane import ControlPlane


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("fieldlock_kubernetes_version", "the minor release of the fieldlock_sandbox fixture, such as 1.33")


@pytest.fixture(scope="session")
def fieldlock_sandbox(pytestconfig: pytest.Config) -> Iterator["ControlPlane"]:
    """A real etcd and kube-apiserver for the whole test run, with `.url`, `.kubeconfig`, `.client` and `.kubectl()`."""
    from fieldlock.cluster.sandbox.control_plane import ControlPlane
    from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION

    with ControlPlane(pytestconfig.getini("fieldlock_kubernetes_version") or DEFAULT_KUBERNETES_VERSION) as plane:
        yield plane
