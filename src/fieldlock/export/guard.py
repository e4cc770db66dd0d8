"""The delete guard and its label, in CEL."""

from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED, UNPROTECT_HINT
from fieldlock.engine.refusal import forbidden
from fieldlock.export import limits
from fieldlock.export.logic import all_of, choose
from fieldlock.export.values import dyn, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import merged, read
from fieldlock.model.objects import LAST_APPLIED
from fieldlock.model.values import JsonObject

_LABEL = ("metadata", "labels", PROTECT)
_DELETIONS = {"apiVersions": ["*"], "operations": ["DELETE"]}

GUARDED: JsonObject = {
    "objectSelector": {"matchLabels": {PROTECT: PROTECTED}},
    "resourceRules": [{"apiGroups": ["*"], "resources": ["*"], **_DELETIONS}],
    "excludeResourceRules": [
        {"apiGroups": [kind.group], "resources": [resource], **_DELETIONS} for kind, resource in UNGUARDED.items()
    ],
}
REFUSE_DELETION: JsonObject = {
    "expression": f"{read('dyn(oldObject)', ('metadata', 'deletionTimestamp'))} != null",
    "reason": "Forbidden",
    "message": forbidden(f"the object is protected. {UNPROTECT_HINT}").message,
}


def once_unprotected(old: str, new: str, variables: PolicyVariables) -> tuple[str, str]:
    """The old object, less the label if this change takes it off; and whether that is all, which no rule may refuse."""
    labels, new_labels = (f"{side}.metadata.?labels.orValue({{}})" for side in (old, new))
    annotations = [f"{side}.metadata.?annotations.orValue({{}})" for side in (old, new)]
    unprotects = all_of(
        f"{variables.read(old, _LABEL)} == {quoted(PROTECTED)}",
        "request.operation == 'UPDATE'",
        f"{variables.read(new, _LABEL)} != {quoted(PROTECTED)}",
        f"[{old}, {labels}, {', '.join(annotations)}].all(m, size(m) <= {limits.REBUILT_KEYS})",
    )
    unprotects = variables.define("unprotects", unprotects)
    key = quoted(PROTECT)
    new_label = f"{key} in {new_labels} ? {{{key}: {new_labels}[{key}]}} : {{}}"
    kept = variables.define("labels kept", merged((_without(labels, PROTECT), new_label)))
    metadata = merged((_without(f"{old}.metadata", "labels"), f"size({kept}) > 0 ? {{'labels': {kept}}} : {{}}"))
    unprotected = merged((_without(old, "metadata"), f"{{'metadata': {metadata}}}"))
    nothing_else = all_of(
        unprotects,
        f"size({old}) == size({new}) && {_without(old, 'metadata')} == {_without(new, 'metadata')}",
        f"{kept} == {new_labels}",
        " == ".join(_without(side, LAST_APPLIED) for side in annotations),
        *(f"{old}.metadata.?{key} == {new}.metadata.?{key}" for key in ("finalizers", "ownerReferences")),
    )
    return (
        variables.define("oldUnprotected", dyn(choose(unprotects, unprotected, old))),
        variables.define("only unprotects", nothing_else),
    )


def _without(members: str, key: str) -> str:
    return dyn(f"{members}.transformMap(k, x, k != {quoted(key)}, x)")
