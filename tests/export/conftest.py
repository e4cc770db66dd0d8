import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from tests.export.crds import STAND_INS


@pytest.fixture(scope="package")
def plane():
    """A server of its own, since the delete guard and the providers' groups would affect other tests."""
    with ControlPlane() as plane:
        for crd in STAND_INS:
            install_crd(plane.client, crd)
        yield plane
