"""Whether Flux would take a file at the repository's root for a manifest."""

import posixpath
from pathlib import Path

from fieldlock.appliers.flux import KUSTOMIZATION
from fieldlock.gitops.generators.flux.names import SOURCE_IGNORE
from fieldlock.inputs.files import KUSTOMIZATION_NAMES
from fieldlock.inputs.patterns import ignore_matcher
from fieldlock.model.objects import group_kind_of, id_of, text_at
from fieldlock.model.targets import Inputs


def flux_would_apply(name: str, root: Path, inputs: Inputs) -> bool:
    """It would if a Kustomization applies the root, which lists no resources, and no ignore rule covers the file."""
    if any((root / each).exists() for each in KUSTOMIZATION_NAMES):
        return False
    manifests = [each for target in inputs.targets for each in target.new]
    objects = [each.value for each in manifests]
    at_a_root = {
        id_of(each): text_at(each, ("spec", "sourceRef", "name"))
        for each in objects
        if group_kind_of(each) == KUSTOMIZATION
        and posixpath.normpath(text_at(each, ("spec", "path")).strip("/")) == "."
    }
    # The root may be that of another repository, whose files are not here.
    sources = {
        at_a_root[each.delivered_by[-1]]
        for each in manifests
        if each.delivered_by and each.delivered_by[-1] in at_a_root and Path(each.origin.locate(()).file).is_file()
    }
    own_rules = {
        text_at(each, ("metadata", "name")): text_at(each, ("spec", "ignore"))
        for each in objects
        if each["kind"] == "GitRepository"
    }
    file = root / SOURCE_IGNORE
    rules = file.read_text(encoding="utf-8", errors="replace") if sources and file.is_file() else ""
    return any(not ignore_matcher(f"{rules}\n{own_rules.get(each, '')}".splitlines())(name) for each in sources)
