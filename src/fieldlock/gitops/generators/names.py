"""The kinds and file names of all generators, so that plain files can be read without importing any.

A test holds that the registry has the same ones.
"""

import os
from typing import Final

from fieldlock.appliers.argocd import APPLICATION, APPLICATION_SET
from fieldlock.appliers.flux import KUSTOMIZATION
from fieldlock.appliers.flux_operator import FLUX_INSTANCE, RESOURCE_SET
from fieldlock.inputs.archive import CHART_FILE
from fieldlock.inputs.files import KUSTOMIZATION_NAMES
from fieldlock.model.objects import GroupKind

HELM_RELEASE: Final = GroupKind("helm.toolkit.fluxcd.io", "HelmRelease")

GENERATOR_KINDS: Final = frozenset(
    {KUSTOMIZATION, HELM_RELEASE, APPLICATION, APPLICATION_SET, RESOURCE_SET, FLUX_INSTANCE}
)
GENERATOR_FILES: Final = frozenset({*KUSTOMIZATION_NAMES, CHART_FILE})


def is_generator_folder(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in GENERATOR_FILES)
