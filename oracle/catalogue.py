"""Compares the catalogue's locks with a real server that has the projects' own CRDs. Exits with 1 on a false alarm."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from random import Random

from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND, install_crd
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.model.findings import Action
from fieldlock.model.objects import is_crd, name_of
from fieldlock.model.paths import format_path
from fieldlock.model.values import ABSENT, describe, differences, with_value
from fieldlock.policy.policy_set import PolicySet
from importers.schemas.projects import projects, values_in
from importers.schemas.transitions import rules_on_change
from oracle.custom.edits import Edits
from oracle.custom.trials import server_verdict
from oracle.custom.values import Values
from oracle.planner import Planner

_RULES = "x-kubernetes-validations"
_ATTEMPTS_PER_OBJECT = 8
_EDITS_PER_OBJECT = 8


def main():
    parser = argparse.ArgumentParser(prog="python -m oracle.catalogue", description=__doc__)
    parser.add_argument("clones", type=Path, help="as for importers.schemas")
    parser.add_argument("projects", nargs="*", help="by default, all that have CRDs of their own")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--objects", type=int, default=4, help="how many of each kind to store and edit")
    options = parser.parse_args()

    counts = Counter()
    with ControlPlane("1.34") as plane:
        for crd in _crds_with_locks(options.clones, options.projects):
            install_crd(plane.client, crd)
            trials = list(_trials(plane.client, crd, Random(f"{options.seed}/{name_of(crd)}"), options.objects))
            plane.client.delete(CRD_API_VERSION, CRD_KIND, name_of(crd))
            counts.update(_graded(*trial) for trial in trials)
            counts["kinds" if trials else f"no object of {name_of(crd)} could be stored"] += 1
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
    return 1 if counts["accepted, and we refuse it"] or not counts["kinds"] else 0


def _crds_with_locks(clones, names):
    """Each with only its stored version, and of its CEL rules only those on change, so that made-up objects pass."""
    for project in projects():
        if project.scopes or (names and project.name not in names):
            continue
        for _, values in values_in(project, project.releases[0], clones):
            for crd in (value for value in values if isinstance(value, dict) and is_crd(value)):
                (version,) = (each for each in crd["spec"]["versions"] if each["storage"])
                if any(rules_on_change(version["schema"]["openAPIV3Schema"])):
                    crd = with_value(crd, ("spec", "versions"), [_without_other_rules(version)])
                    yield with_value(with_value(crd, ("spec", "conversion"), ABSENT), ("status",), ABSENT)


def _without_other_rules(value):
    if not isinstance(value, dict):
        return value
    kept = {key: _without_other_rules(member) for key, member in value.items()}
    return kept | ({_RULES: [rule for rule in value[_RULES] if "oldSelf" in rule["rule"]]} if _RULES in value else {})


def _around_rules(schema):
    """The schema less the optional fields that no rule is on, in or about."""
    rules = " ".join(rule["rule"] for rule in schema.get(_RULES, ()))
    if "self == oldSelf" in rules and "self." not in rules:
        return schema
    narrowed = {key: _around_rules(schema[key]) for key in ("items",) if key in schema}
    if "properties" in schema:
        required = schema.get("required", ())
        narrowed["properties"] = {
            key: member if key in rules and not any(rules_on_change(member)) else _around_rules(member)
            for key, member in schema["properties"].items()
            if key != "status" and (key in required or key in rules or any(rules_on_change(member)))
        }
    return schema | narrowed


def _trials(client, crd, random, objects):
    spec = crd["spec"]
    (version,) = spec["versions"]
    schema = _around_rules(version["schema"]["openAPIV3Schema"])
    place = {"namespace": "default"} if spec["scope"] != "Cluster" else {}
    identity = {"apiVersion": f"{spec['group']}/{version['name']}", "kind": spec["names"]["kind"]}
    for number in range(objects):
        for attempt in range(_ATTEMPTS_PER_OBJECT):
            old = Values(random).good(schema, 1.5 * 0.8**attempt) | identity
            old["metadata"] = {"name": f"w{number}", **place}
            try:
                client.apply(old)
            except ApiError:
                continue
            for new in (Edits(random).edited(old, schema) for _ in range(_EDITS_PER_OBJECT)):
                yield old, new, *server_verdict(client, new)
            break


def _graded(old, new, action, message):
    """An edit that could not be created either is about the schema, of which the catalogue has only a part."""
    verdict = Planner(PolicySet()).plan_pair(old, new)
    ours = "refuse it" if verdict.errors else "warn of it" if verdict.warnings else "pass it"
    theirs = {Action.UPDATE: "accepted", Action.INVALID: "invalid"}.get(action, "refused as a change")
    if (theirs, ours) in (("accepted", "refuse it"), ("refused as a change", "pass it")):
        print(f"{new['kind']}: {theirs}, and we {ours}. {message[-200:]}")
        for path, before, after in differences(old, new):
            print(f"  edit   {format_path(path)}: {describe(before)} -> {describe(after)}")
        for finding in verdict.errors:
            print(f"  error  {format_path(finding.path)}: {finding.message}", flush=True)
    return f"{theirs}, and we {ours}"


if __name__ == "__main__":
    sys.exit(main())
