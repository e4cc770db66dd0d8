"""The kinds whose objects deliver other objects. Cheap to import, unlike the code that expands them."""

from typing import Final

from fieldlock.model.objects import GroupKind

FLUX_KUSTOMIZATION: Final = GroupKind("kustomize.toolkit.fluxcd.io", "Kustomization")
HELM_RELEASE: Final = GroupKind("helm.toolkit.fluxcd.io", "HelmRelease")
APPLICATION: Final = GroupKind("argoproj.io", "Application")
APPLICATION_SET: Final = GroupKind("argoproj.io", "ApplicationSet")
RESOURCE_SET: Final = GroupKind("fluxcd.controlplane.io", "ResourceSet")
DELIVERERS: Final = frozenset((FLUX_KUSTOMIZATION, HELM_RELEASE, APPLICATION, APPLICATION_SET, RESOURCE_SET))

KUSTOMIZATION_NAMES: Final = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART_FILE: Final = "Chart.yaml"
