"""Turns the config file into the options of reading and of planning. `plan` and `init` both start from these."""

from fieldlock.inputs.config import Config
from fieldlock.inputs.files import read_crds
from fieldlock.inputs.options import SourceOptions
from fieldlock.inputs.policies import read_policies
from fieldlock.inputs.snapshot import read_snapshot
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.objects import ApplierName
from fieldlock.plan.options import GateOptions, PlanOptions


def configured_options(
    config: Config, kubernetes_version: str | None = None, applier: ApplierName | None = None
) -> tuple[SourceOptions, PlanOptions]:
    """The version and the applier are those of the command line, which override each target's own too."""
    snapshot = read_snapshot(config.snapshot) if config.snapshot else None
    version = kubernetes_version or config.kubernetes_version or (snapshot and snapshot.kubernetes_version)
    options = PlanOptions(
        policies=read_policies(config.policies),
        crds=read_crds(config.crds),
        kubernetes_version=version or DEFAULT_KUBERNETES_VERSION,
        gate=GateOptions(allow=config.allow),
        installed=config.installed_by_target,
        ignored_fields=config.diff.ignore,
    )
    source = SourceOptions(
        kubernetes_version=options.kubernetes_version,
        tool_versions=config.tool_versions,
        snapshot=snapshot,
        applier=applier or config.applier,
        exclude=config.exclude,
        targets=tuple(target.as_options(kubernetes_version, applier) for target in config.targets),
        related_kinds=options.policies.related_kinds,
    )
    return source, options
