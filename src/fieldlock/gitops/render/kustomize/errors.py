"""Finds the kustomization that an error of kustomize is about."""

import re
from typing import Final

from fieldlock.gitops.render.kustomize.stage import Stage, kustomization_in
from fieldlock.inputs.tools import ToolError
from fieldlock.model.errors import Location
from fieldlock.model.values import leaves_in

# kustomize wraps the cause in one of these for each base or component on the way to it.
_INNERMOST: Final = re.compile(r".*(?:recursed accumulation of|couldn't make target for) path '([^']+)': (.+)")
_BAD_FIELD: Final = re.compile(r'invalid Kustomization: .*(?:unknown field "|Go struct field \S*\.)(\w+)')


def located(error: ToolError, stage: Stage) -> ToolError:
    """Only the cause, at that kustomization. An error of the top one may be that of the sync's own patches."""
    nested = _INNERMOST.fullmatch(error.cause)
    folder, cause = (nested[1], f"kustomize: {nested[2]}") if nested else (stage.folder, error.cause)
    file = kustomization_in(stage.tree, folder) if folder in stage.kustomizations else None
    if file is None:
        return error
    if nested and 'accumulateDirectory: "' in error.cause:
        cause = re.sub(r'\\+"', '"', re.sub(r'(?<!\\)"$', "", cause))
    field = _BAD_FIELD.search(cause)
    for document in stage.tree.index.documents(file)[:1]:
        places = {
            path[: path.index(field[1]) + 1] for path, _ in leaves_in(document.value) if field and field[1] in path
        }
        if len(places) == 1:
            return ToolError(cause, document.locate(places.pop()))
    return ToolError(cause, Location(stage.tree.shown(file))) if nested else error
