import os
from pathlib import Path

import pytest

from tests.flux.toolchain import GoUnavailable, build_go


@pytest.fixture(scope="session")
def flux_apply(tmp_path_factory):
    """The path of a program that applies manifests with Flux's own code."""
    try:
        return build_go(Path(__file__).parent, tmp_path_factory.mktemp("flux") / "flux-apply")
    except GoUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"the Flux client needs Go and its modules: {error}")
