"""What a topology generates when its Cluster is created, with the source of each value that is not the template's."""

from fieldlock.model.objects import Manifest
from fieldlock.model.paths import FieldPath, covers
from fieldlock.packs.cluster_class.parts import is_v1beta1, read_class
from fieldlock.packs.cluster_class.variables import created_variables
from fieldlock.topology.causes import source_of
from fieldlock.topology.expand import Expander, find_class
from fieldlock.topology.expansion import Expansion, GeneratedKey
from fieldlock.topology.inputs import TopologyInputs


def expand_created(cluster: Manifest, inputs: TopologyInputs) -> Expansion:
    """Raises ExpansionError or UnknownExpansionError."""
    cluster_class = find_class(cluster, inputs)
    variables = created_variables(cluster.value, read_class(cluster_class.value))
    return Expander(cluster, cluster_class, variables, inputs).expand({}, is_v1beta1(cluster.value))


def sources_in(expansion: Expansion, key: GeneratedKey) -> dict[FieldPath, str]:
    """For each place that a patch or the topology wrote, words and a line."""
    generated = expansion.objects[key]
    sources: dict[FieldPath, str] = {}
    for path in (*(write.path for write in generated.writes), *(setting.path for setting in generated.settings)):
        sources = {other: words for other, words in sources.items() if not covers(path, other)}
        source = source_of(key, path, expansion, None, whole=True)
        sources[path] = f"{source.words} ({source.location})"
    return sources
