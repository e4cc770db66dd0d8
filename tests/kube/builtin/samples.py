"""Valid objects to edit, taken from the oracle's seeds."""

from functools import cache

from fieldlock.kube.releases import NEWEST_MINOR
from fieldlock.model.objects import name_of
from fieldlock.model.paths import format_path, parse_path
from fieldlock.model.values import with_value
from oracle.builtin.seeds import numbered, seeds_for
from oracle.planner import Planner


@cache
def sample(kind, name):
    return next(numbered(obj, 0) for obj in _seeds() if obj["kind"] == kind and f"{name}-NNN" in name_of(obj))


@cache
def _seeds():
    return [obj for obj, _ in seeds_for(NEWEST_MINOR)]


def edited(obj, changes):
    for path, value in changes.items():
        obj = with_value(obj, parse_path(path), value)
    return obj


def plan(old, new, context=(), version="1.34"):
    return _planner(version).plan_pair(old, new, context)


def plan_edit(obj, changes, context=(), version="1.34"):
    return plan(obj, edited(obj, changes), context, version)


def paths(findings):
    return [format_path(finding.path) for finding in findings]


@cache
def _planner(version):
    return Planner(kubernetes_version=version)
