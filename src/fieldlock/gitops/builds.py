"""A generator is an object or a file that yields other objects. A build is one run of it, or a group of plain files."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from fieldlock.gitops.remote import NotFetchedYetError, RemoteSource
from fieldlock.gitops.repository import ObjectIndex, ObjectQuery, Repository
from fieldlock.inputs.options import ChartOptions, ValuesFile
from fieldlock.inputs.tools import Toolbox
from fieldlock.inputs.tree import Tree
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import GroupKind, Manifest
from fieldlock.model.snapshot import Snapshot
from fieldlock.model.targets import Gap
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject


class MissingPart(NamedTuple):
    """A part that a build had to go without, such as a remote base. It is a gap unless it is the same on both sides."""

    reason: str
    key: Hashable
    """Equal keys stand for equal objects."""
    edits: Hashable
    """What the rest of the build would do to those objects."""
    kinds: frozenset[str] | None = None
    """Those of its objects, if they are known."""
    location: Location | None = None

    def after(self, *edits: Hashable) -> "MissingPart":
        return self._replace(edits=(self.edits, *edits))


class BuildOutput(Struct, frozen=True):
    """The objects that a build yields."""

    manifests: list[Manifest]
    context: list[Manifest] = []
    """Objects that help to judge the others, though this build does not update them."""
    caveat: str | None = None
    """Why the objects may not be what is really applied."""
    installed_as: Mapping[str, str] = {}
    """What identifies a release. If one of these changes, the old release is uninstalled first."""
    missing: tuple[MissingPart, ...] = ()


class BuildInputs(NamedTuple):
    """The files of a build. They show what it could yield without running it."""

    tree: Tree
    folder: str
    files: frozenset[str]
    resources: tuple[str, ...] = ()
    """The files that hold objects or their templates."""
    generated: tuple[tuple[str, str], ...] = ()
    """The kind and name of each object that it makes from other files."""
    edits: str = ""
    """What the generator adds to the files: its patches, or a chart's values."""
    variables: Mapping[str, str | None] = {}
    has_templates: bool = False
    has_unknown_parts: bool = False
    """Whether it yields objects that its files do not show, as a remote base or a plugin does."""


class Condition(NamedTuple):
    """The cluster that a build is for, if a set only describes it."""

    text: str
    """Such as `if there is a cluster with env=prod`. It ends the names of the build's targets."""
    is_doubtful: bool = False
    """Whether nothing shows that the cluster has what OLD would give it, so that no finding there may block."""
    supersedes: frozenset[str] = frozenset()
    """The terms of an edited selector, such as `env=prod`. A name loses them, since the text may say otherwise."""

    def added_to(self, cluster: str) -> str:
        name, _, terms = cluster.partition(" with ")
        kept = ",".join(term for term in terms.split(",") if term not in self.supersedes)
        cluster = f"{name} with {kept}" if kept else name
        return f"{cluster}, {self.text}" if cluster else self.text

    def within(self, outer: "Condition | None") -> "Condition":
        if outer is None:
            return self
        return self._replace(text=f"{outer.text}, {self.text}", is_doubtful=self.is_doubtful or outer.is_doubtful)


class MissingPathError(InputError):
    """A generator names a folder or a file that does not exist."""


class Build(Struct, frozen=True, kw_only=True):
    """One build on one side, described before it is run."""

    category: str = ""
    """A singular noun for the headline of gaps."""
    subject: str = ""
    """Its name, which pairs it with the build of the other side."""
    key: Hashable
    """Equal keys yield equal objects."""
    run: Callable[[int], BuildOutput]
    """Takes the number of the attempt: 0, or 1 when a template is run again to see what it draws at random."""
    run_with_crds: Callable[[int, Sequence[JsonObject]], BuildOutput] | None = None
    """Takes the place of `run` for a chart that may ask which APIs are served. It is also given the cluster's CRDs."""
    after: "Callable[[Build, Build | None], Build] | None" = None
    """On NEW, takes this build and that of OLD, and gives the one to run: an upgrade depends on what is installed."""
    record: object = None
    """Whatever the generator keeps for itself, so that `after` can compare the builds of the two sides."""
    merge_attempts: Callable[[BuildOutput, BuildOutput], BuildOutput] | None = None
    """For templates, whose output can differ between runs: the first output, with what differs marked unknown."""
    location: Location | None = None
    inputs: tuple[BuildInputs, ...] = ()
    defined_by: tuple[Manifest, ...] = ()
    """The generator, then the objects that it refers to. A user would look for the change in these."""
    cluster: str = ""
    """Where it applies its objects, if not in the cluster that it is in."""
    secrets: Hashable = None
    """The secret values that go into it, which are kept out of its objects."""
    branches: frozenset[str] = frozenset()
    """The branches that it follows, other than the default one. They are taken to be the one being planned."""
    cascades: bool = True
    """Whether its objects are deleted along with it."""
    tool_versions: ToolVersions = ToolVersions()
    """Those that the repository states for the cluster of its generator."""
    always_runs: bool = False
    """Whether it costs nothing to run, and may yield generators that its inputs do not show."""
    may_yield_more: bool = False
    """Whether it may yield further generators for clusters that are not known."""
    is_library: bool = False
    """Whether it is only ever a part of other builds."""
    may_lack_values: bool = False
    """Whether it may fail merely because whoever installs it gives it more values."""
    variants: "Callable[[Build | None], list[BuildPair]] | None" = None
    """On a root of NEW, takes that of OLD. Gives the pairs to run in their place, each with a `cluster` of its own."""
    conditional: "Callable[[Build | None, Build | None, bool], Iterable[tuple[Condition, BuildPair]]] | None" = None
    """Takes the builds of OLD and NEW, and whether they changed. Gives further pairs, for clusters that may exist."""
    with_values: Callable[[str, bytes], "Build"] | None = None
    """For `variants`: the same chart with a values file, given by its name and content."""
    unshown: Callable[[Sequence[BuildOutput], Sequence[BuildOutput]], Iterable[Gap]] | None = None
    """Takes what all its variants yield on OLD and on NEW, and gives the changes that none of them shows."""


BuildPair: TypeAlias = tuple[Build | None, Build | None]
"""The old build and the new one."""


class Scope(Struct, frozen=True, kw_only=True):
    """What a generator can see, on one side of one cluster."""

    repository: Repository
    tools: Toolbox
    kubernetes_version: str
    tool_versions: ToolVersions = ToolVersions()
    """Those that the config file names."""
    snapshot: Snapshot | None = None
    """That of the cluster which holds the generator."""
    runs_helmfile: bool = False
    related_kinds: frozenset[tuple[GroupKind, GroupKind]] = frozenset()
    """As in SourceOptions."""
    base: str = ""
    """The folder that the user named as this side."""
    chart: ChartOptions = ChartOptions()
    values: Sequence[ValuesFile] = ()
    folder: str = ""
    """The folder of a generator that is a file."""
    folders: Mapping[str, Build] = {}
    """The build of each folder that is a generator, whether or not it is a root."""
    objects: ObjectIndex = ObjectIndex(())
    """The objects of the cluster that are built so far."""
    answers: dict[ObjectQuery, list[Manifest]] = {}
    """What the generator has looked up, so that it is asked again only if an answer changes."""
    sources: dict[RemoteSource, bool] = {}
    """The remote sources that it has asked for, each with whether it had been fetched."""

    def fetched(self, source: RemoteSource) -> Tree:
        """A source is fetched only when a build that needs it is run."""
        if not self.sources.setdefault(source, self.tools.has_begun(source)):
            raise NotFetchedYetError(source)
        return source.tree(self.tools)

    def is_remote(self, url: str) -> bool:
        return any(each.url == url for each in self.sources)

    def find(self, kind: GroupKind, namespace: str, name: str) -> Manifest | None:
        return next(iter(self.find_all(kind, namespace, name)), None)

    def find_all(self, kind: GroupKind, namespace: str = "", name: str | None = None) -> list[Manifest]:
        return self.ask(ObjectQuery(kind, namespace, name))

    def ask(self, query: ObjectQuery) -> list[Manifest]:
        return self.answers.setdefault(query, self.objects.find(query))


class References(NamedTuple):
    """What a generator names, as it is written."""

    paths: Sequence[str] = ()
    """An object's are from the repository's root, and a file's from its folder."""
    values_from: Sequence[tuple[str, str]] = ()
    """The kind and name of each object that gives it values or variables."""


class ChangedFile(NamedTuple):
    """A file that may differ between the two sides."""

    path: str
    is_read: bool
    """Whether some build reads it."""
    holds_settings: bool
    """Whether it is YAML or JSON other than objects, and differs in more than its layout."""


class Generator(Protocol):
    """One type of generator. A class that inherits from this one states only what applies to it."""

    kinds: tuple[GroupKind, ...] = ()
    file_names: tuple[str, ...] = ()
    """The files that make their folder a generator."""
    owns_subfolders: bool = False
    """Whether the folders below such a file are never generators of their own."""
    applies_folders: bool = False
    """Whether it applies folders of the repository. Whatever may hold such a generator is always built."""
    bootstrap_folder: str | None = None
    """The name of the folder that the tool installs itself in. The target is named for the folder above it."""
    input_kinds: tuple[GroupKind, ...] = ()
    """The kinds that it looks up by name. When one changes, each build that mentions it and `kinds` is run."""

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        """What one generator yields. It runs nothing, and a fault is left for `Build.run` to raise."""
        return []

    def build_of_file(self, path: str, scope: Scope) -> Build | None:
        """For a file that is a generator by itself and may run commands. It is asked only if the user allows that."""
        return None

    def references(self, value: JsonObject) -> References:
        return References()

    def names_for(self, paths: Collection[str], repository: Repository) -> set[str]:
        """Texts to search for: a generator that reads one of these files mentions at least one of them."""
        return set()

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        """Why a change to a file may bear on objects in a way that no build shows."""
        return None
