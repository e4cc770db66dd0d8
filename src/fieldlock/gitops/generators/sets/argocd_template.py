"""Makes the Applications of an ApplicationSet from its template and the parameters of its generators."""

from typing import Final

from fieldlock.appliers import argocd
from fieldlock.gitops.generators.sets.argocd_parameters import ParameterSource, types_of
from fieldlock.gitops.generators.sets.argocd_spec import ApplicationSetSpec
from fieldlock.gitops.generators.sets.argocd_syntax import TemplateSyntax
from fieldlock.gitops.generators.sets.dialects import first_value
from fieldlock.gitops.generators.sets.expansion import TemplateOrigin, faults_at
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, name_of, namespace_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import (
    ABSENT,
    Json,
    JsonObject,
    value_at,
    with_value,
    without_nulls,
)

_DIRECTIVE: Final = "$patch"
_FINALIZERS: Final = ("metadata", "finalizers")


def applications_of(
    owner: Manifest, spec: ApplicationSetSpec, source: ParameterSource
) -> tuple[list[Manifest], list[str]]:
    """Also gives the reason for each generator that cannot be run. The others still count."""
    caveats: list[str] = []
    applications: dict[str, Manifest] = {}
    generators = [
        (index, each, name)
        for index, each in enumerate(value_at(owner.value, ("spec", "generators"), []))
        for name in types_of(each)
    ]
    for index, generator, name in generators:
        try:
            with faults_at(owner, "spec", "generators", index):
                found = source.of(generator, name)
        except UnavailableError as error:
            caveats.append(str(error))
            continue
        template = _with_defaults(without_nulls(value_at(generator, (name, "template"), {})), spec.template)
        for parameters in found:
            value = _application(owner, spec, template, parameters)
            if source.clusters_read and argocd.destination_of(value) in source.destinations.leaving:
                value = argocd.without_finalizer(value)
            if not (own_name := name_of(value)) or own_name in applications:
                cause = (
                    f"it makes two Applications named {own_name}"
                    if own_name
                    else "it makes an Application with no name"
                )
                raise InputError(cause, owner.origin.locate(("spec", "template", "metadata", "name")))
            applications[own_name] = Manifest(value, TemplateOrigin(owner.origin, ("spec", "template")))
    if caveats and len(caveats) == len(generators):
        raise UnavailableError(caveats[0])
    return [*applications.values()], caveats


def _with_defaults(own: Json, base: Json) -> Json:
    """A generator's template. What it leaves empty comes from that of the set."""
    if isinstance(own, dict) and isinstance(base, dict):
        return {**base, **{key: _with_defaults(member, base.get(key, member)) for key, member in own.items()}}
    return own or base


def _application(owner: Manifest, spec: ApplicationSetSpec, template: JsonObject, parameters: JsonObject) -> JsonObject:
    syntax = TemplateSyntax.of(spec)
    with faults_at(owner, "spec", "template"):
        filled = syntax.filled(
            {"metadata": value_at(template, ("metadata",), {}), "spec": value_at(template, ("spec",), {})}, parameters
        )
    value = {"apiVersion": "argoproj.io/v1alpha1", "kind": argocd.APPLICATION.kind, **filled}
    if parameters and not spec.sync_policy.preserve_resources_on_deletion and not value_at(value, _FINALIZERS, None):
        value = with_value(value, _FINALIZERS, [argocd.FINALIZER])
    if spec.template_patch is not None:
        with faults_at(owner, "spec", "templatePatch"):
            value = _patched(value, first_value(syntax.text(spec.template_patch, parameters), {}))
    return dict(with_value(value, ("metadata", "namespace"), namespace_of(owner.value) or ABSENT))


def _patched(application: JsonObject, patch: Json) -> JsonObject:
    """A strategic merge patch, in which only the finalizers are a list that merges. It cannot change the project."""
    if not isinstance(patch, dict):
        raise InputError("templatePatch must give a map")
    patched = _merged(application, {key: patch[key] for key in ("metadata", "spec") if key in patch})
    return dict(with_value(patched, ("spec", "project"), value_at(application, ("spec", "project"))))


def _merged(own: Json, patch: Json, path: FieldPath = ()) -> Json:
    if path == _FINALIZERS and isinstance(own, list) and isinstance(patch, list):
        return [*patch, *(each for each in own if each not in patch)]
    if not isinstance(patch, dict):
        return patch
    if _DIRECTIVE in patch:
        if not isinstance(own, dict):
            return None  # Even `replace` adds nothing where there was nothing.
        if patch[_DIRECTIVE] not in ("replace", "delete"):
            raise InputError(f"{_DIRECTIVE} in templatePatch must be replace or delete")
        kept = patch if patch[_DIRECTIVE] == "replace" else {}
        return {key: member for key, member in kept.items() if key != _DIRECTIVE}
    merged = dict(own) if isinstance(own, dict) else {}
    if isinstance(retained := patch.get("$retainKeys"), list):
        merged = {key: member for key, member in merged.items() if key in retained}
    for key, member in patch.items():
        directive, _, field = key.partition("/")
        if directive == "$deleteFromPrimitiveList":
            if isinstance(member, list) and isinstance(merged.get(field), list):
                merged[field] = [each for each in merged[field] if each not in member]
        elif directive not in ("$retainKeys", "$setElementOrder"):
            merged[key] = _merged(merged.get(key), member, (*path, key))
    return {key: member for key, member in merged.items() if member is not None or key not in patch}
