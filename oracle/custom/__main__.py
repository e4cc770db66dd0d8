"""Runs the comparison, prints each disagreement, and exits with 1 if too few verdicts agree."""

import argparse
import json
import sys
from collections import Counter
from contextlib import closing

from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.engine.simulate import as_manifest
from fieldlock.inputs.files import read_manifests
from fieldlock.model.objects import is_crd, name_of
from fieldlock.model.paths import format_path
from fieldlock.model.values import describe, differences
from oracle.custom.runs import generated_trials, real_trials

_NAMESPACE = "default"


def main():
    parser = argparse.ArgumentParser(prog="python -m oracle.custom", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kubernetes-version", default="1.34")
    parser.add_argument("--edits", type=int, default=2000, help="about how many edits to try")
    parser.add_argument("--crds", nargs="+", metavar="PATH", help="use the CRDs in these files, not generated ones")
    parser.add_argument("--save", type=argparse.FileType("w"), help="write each disagreement here, as a line of JSON")
    parser.add_argument("--at-least", type=float, default=0.995, help="the share of edits that must agree")
    options = parser.parse_args()

    counts, agreed = Counter(), Counter()
    with ControlPlane(options.kubernetes_version) as plane, closing(_trials(plane.client, options, counts)) as trials:
        for trial in trials:
            for name in ("edits", f"edits that the server calls {trial.server}") if trial.old else ("refused creates",):
                counts[name] += 1
                agreed[name] += trial.agrees
            if not trial.agrees:
                _report(trial, options.save)
            if counts["edits"] >= options.edits and not options.crds:
                break
    for name, count in sorted(counts.items()):
        print(f"{name}: {agreed[name]} of {count} agree" if name in agreed else f"{name}: {count}")
    return 0 if counts["edits"] and agreed["edits"] >= options.at_least * counts["edits"] else 1


def _trials(client, options, counts):
    if not options.crds:
        refused = "generated CRDs that the server refused"
        return generated_trials(client, _NAMESPACE, options.seed, lambda _: counts.update([refused]))
    objects = (manifest.value for path in options.crds for manifest in read_manifests(path))
    crds = {name_of(obj): obj for obj in objects if is_crd(obj)}
    counts["CRDs"] = len(crds)
    return real_trials(client, _NAMESPACE, options.seed, crds.values(), options.edits // 10 // max(len(crds), 1) + 1)


def _report(trial, file):
    print(f"{name_of(trial.crd)} {name_of(trial.new)}: the server says {trial.server}, fieldlock {trial.offline}")
    for path, old, new in differences(as_manifest(trial.old), trial.new) if trial.old else ():
        print(f"  edit    {format_path(path)}: {describe(old)} -> {describe(new)}")
    print(f"  server  {trial.server_says[:400]}")
    for finding in trial.findings:
        print(f"  {finding.severity:7} {format_path(finding.path)}: {finding.message[:200]}", flush=True)
    if file:
        print(json.dumps(trial._asdict() | {"findings": None}), file=file, flush=True)


if __name__ == "__main__":
    sys.exit(main())
