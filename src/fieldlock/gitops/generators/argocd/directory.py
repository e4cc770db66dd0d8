"""A source that is a folder of manifests and Jsonnet files."""

from typing import Final

from fieldlock.appliers.argocd import APPLICATION
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput
from fieldlock.gitops.generators.argocd.environment import BuildEnvironment
from fieldlock.gitops.generators.argocd.spec import DirectorySource
from fieldlock.inputs.objects import manifests_of
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tree import Tree
from fieldlock.inputs.unknown import mark_written

_SKIP_FILE: Final = b"+argocd:skip-file-rendering"


def directory_build(directory: DirectorySource, environment: BuildEnvironment, tree: Tree, folder: str) -> Build:
    def is_selected(path: str) -> bool:
        name = path.removeprefix(folder).lstrip("/")
        is_included = not directory.include or glob_matches(directory.include, name, star_crosses_folders=True)
        is_excluded = directory.exclude and glob_matches(directory.exclude, name, star_crosses_folders=True)
        return is_included and not is_excluded

    def is_read(path: str, real: str) -> bool:
        """Argo CD passes over a file of another type that does not look like a manifest."""
        if path.endswith((".yaml", ".yml", ".json")):
            return True
        may_be_yaml = directory.disable_extension_filter and not path.endswith(".jsonnet")
        return may_be_yaml and all(key in tree.read(real) for key in (b"apiVersion:", b"kind:", b"metadata:"))

    everything = list(tree.walk(folder, lambda below: directory.recurse))
    selected = [real for path, real in everything if is_selected(path) and is_read(path, real)]
    files = tuple(file for file in selected if _SKIP_FILE not in tree.read(file))
    programs = [real for path, real in everything if path.endswith(".jsonnet") and is_selected(path)]
    programs, jsonnet = [file for file in programs if _SKIP_FILE not in tree.read(file)], None
    if programs:
        from fieldlock.gitops.generators.argocd.jsonnet import JsonnetFiles

        jsonnet = JsonnetFiles(tree, folder, programs, directory.jsonnet, environment.filled)

    def run(attempt: int) -> BuildOutput:
        manifests = manifests_of(each for file in files for each in tree.documents(file, ends_last_line=True))
        caveat = jsonnet.caveat if jsonnet else None
        evaluated = map(environment.marked, jsonnet.objects()) if jsonnet and not caveat else ()
        return BuildOutput(mark_written([*manifests, *evaluated], variables=False), caveat=caveat)

    key = frozenset((file, tree.read(file)) for file in files), jsonnet and jsonnet.key
    imported = jsonnet.read if jsonnet else {}
    # What it passes over is claimed too, or it would be planned as files that nothing delivers.
    inputs = BuildInputs(tree, folder, frozenset((*(real for _, real in everything), *imported)), files)
    groups = (APPLICATION.group.encode(), b"fluxcd.")
    may_deliver = any(group in tree.read(file) for file in imported for group in groups)
    return Build(key=key, run=run, inputs=(inputs,), always_runs=may_deliver)
