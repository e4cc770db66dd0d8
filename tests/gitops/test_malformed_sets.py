"""A set with a value of the wrong type anywhere gives objects or an error for the user, and never a crash."""

from contextlib import suppress

import pytest

from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.repository import ObjectIndex, Repository
from fieldlock.inputs.tools import Toolbox
from fieldlock.inputs.tree import DiskTree
from fieldlock.model.errors import FieldlockError, Location
from fieldlock.model.objects import FixedOrigin, Manifest, group_kind_of
from fieldlock.model.values import leaves_in, with_value
from tests.gitops.repo import URL, config_map, resource, write_files
from tests.gitops.test_application_sets import GO, application_set, cluster_secret, clusters, git, listed, matrix, merge
from tests.gitops.test_flux_operator import API, in_shop, provider, resource_set

SOURCE = {"path": "{{server}}web", "helm": {"valueFiles": ["{{name}}.yaml"]}}
NESTED = matrix(git("files", "*.json"), merge("name", clusters({"a": "b"}, env="prod"), listed("a", elementsYaml="[]")))
SELECTED = {
    **listed("b", template={"spec": {}}),
    "selector": {"matchExpressions": [{"key": "a", "operator": "Exists"}]},
}
COPY = in_shop(config_map("<< inputs.a >>"), copyFrom="a/b")
GROUPS = {
    "flat": [application_set(NESTED, SELECTED, server="{{server}}", source=SOURCE, templatePatch="metadata: {}")],
    "go": [application_set(NESTED, syncPolicy={"applicationsSync": "sync"}, **GO), cluster_secret("a", env="prod")],
    "resources": [resource_set(COPY, inputs=[{"a": "b"}], inputsFrom=[{"selector": {}}]), provider("a", a="c")],
    "instance": [
        resource(API, "FluxInstance", "flux", spec={"sync": {"kind": "GitRepository", "url": URL, "path": "a"}})
    ],
}


def expand(manifests, scope):
    """Returns how many objects they yield, down to the builds of Applications."""
    count = 0
    for manifest in manifests:
        if generator := BY_KIND.get(group_kind_of(manifest.value)):
            generator.references(manifest.value)
            for build in generator.builds(manifest, scope):
                with suppress(FieldlockError):
                    made = (
                        (build.after(build, build) if build.after else build).run(0).manifests
                        if build.always_runs
                        else []
                    )
                    count += len(made) + expand(made, scope)
    return count


@pytest.mark.parametrize("group", GROUPS.values(), ids=GROUPS)
def test_no_value_crashes_the_expansion(tmp_path, group):
    write_files(tmp_path, {"a.json": "{}"})
    tree = DiskTree(str(tmp_path), {})
    repository, tools = Repository(tree, [tree, tree], [URL], lambda revision: None), Toolbox(offline=True)

    def count_for(values):
        manifests = [Manifest(each, FixedOrigin(Location("set.yaml"))) for each in values]
        scope = Scope(
            repository=repository, tools=tools, kubernetes_version="1.34", objects=ObjectIndex(manifests), answers={}
        )
        return expand(manifests, scope)

    assert count_for(group) > 0
    places = {path[:length] for path, _ in leaves_in(group) for length in range(2, len(path) + 1)}
    for place in places:
        for wrong in (None, 1, "{{", [1], {"a": [None]}) if place[1] not in ("apiVersion", "kind") else ():
            count_for(with_value(group, place, wrong))
