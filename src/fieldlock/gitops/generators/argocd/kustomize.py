"""A kustomization, built after the `kustomize edit` commands that Argo CD runs for an Application's options."""

import posixpath
import re

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput, Scope
from fieldlock.gitops.generators.argocd.environment import BuildEnvironment
from fieldlock.gitops.generators.argocd.spec import KustomizeSource
from fieldlock.gitops.generators.kustomization import kustomization_build
from fieldlock.gitops.generators.specs import failing
from fieldlock.gitops.render.kustomize.stage import existing_folders, kustomization_in
from fieldlock.inputs.tree import Tree
from fieldlock.model.errors import InputError
from fieldlock.model.values import ABSENT, Json, JsonObject, maps_at, value_at


def kustomize_build(
    options: KustomizeSource, environment: BuildEnvironment, tree: Tree, folder: str, scope: Scope
) -> Build:
    own = tree.index.value(folder, posixpath.basename(kustomization_in(tree, folder) or ""))
    edits = _edits(options, environment, existing_folders(tree, folder, options.components))
    build = kustomization_build(
        tree, folder, scope, edits, kube_version=options.kube_version, api_versions=options.api_versions
    )
    if cause := _why_edits_fail(options, own):
        return replace(build, key=(build.key, cause), run=failing(InputError(cause)))
    if "${" not in str(edits):
        return build

    def run(attempt: int) -> BuildOutput:
        built = build.run(attempt)
        return replace(built, manifests=[*map(environment.marked, built.manifests)])

    return replace(build, run=run)


def _edits(options: KustomizeSource, environment: BuildEnvironment, existing_components: list[str]) -> JsonObject:
    labels, annotations = (
        {key: environment.filled(text) for key, text in each.items()}
        for each in (options.common_labels, options.common_annotations)
    )
    entry = {"pairs": labels, "includeTemplates": options.label_include_templates}
    return {
        "namePrefix": options.name_prefix,
        "nameSuffix": options.name_suffix,
        "namespace": options.namespace,
        "images": [_image(environment.filled(each)) for each in options.images],
        "replicas": [{**each, "count": _count(each.get("count"))} for each in options.replicas],
        "commonAnnotations": annotations if options.common_annotations_envsubst else options.common_annotations,
        "commonLabels": {} if options.label_without_selector else labels,
        "labels": [entry] if options.label_without_selector and labels else [],
        "patches": options.patches,
        "components": existing_components if options.ignore_missing_components else options.components,
    }


def _why_edits_fail(options: KustomizeSource, kustomization: Json) -> str | None:
    labels = value_at(kustomization, ("commonLabels",))
    if options.label_without_selector:
        # They are added to the first entry of the same sort.
        sort = False, options.label_include_templates
        entries = maps_at(kustomization, ("labels",))
        alike = (e for e in entries if (bool(e.get("includeSelectors")), bool(e.get("includeTemplates"))) == sort)
        labels = next(alike, {}).get("pairs")
    elif options.label_include_templates and options.common_labels:
        return "kustomize takes labelIncludeTemplates only together with labelWithoutSelector"
    annotations = value_at(kustomization, ("commonAnnotations",))
    for noun, added, own, is_forced in (
        ("label", options.common_labels, labels, options.force_common_labels),
        ("annotation", options.common_annotations, annotations, options.force_common_annotations),
    ):
        if not is_forced and (key := next((key for key in added if value_at(own, (key,)) is not ABSENT), None)):
            return f"the kustomization has the common {noun} {key} already, and forceCommon{noun.title()}s is off"
    return None


def _count(count: Json) -> Json:
    return int(count) if isinstance(count, str) and re.fullmatch("[0-9]{1,9}", count) else count


def _image(text: str) -> JsonObject:
    """An argument of `kustomize edit set image`: `[name=]image[:tag][@digest]`."""
    name, _, reference = text.rpartition("=")
    reference, _, digest = reference.partition("@")
    image, tag = reference.rsplit(":", 1) if ":" in posixpath.basename(reference) else (reference, "")
    entry = {"name": name or image, "newName": image if name else "", "newTag": tag, "digest": digest}
    return {key: member for key, member in entry.items() if member not in ("", "*")}
