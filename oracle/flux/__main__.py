"""Builds Flux Kustomizations with `flux build` and with fieldlock, and exits with 1 if any two results differ."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.inputs.tools import UnavailableError
from oracle.flux.builds import compare_generated, compare_repository
from oracle.flux.cli import flux_version


def main():
    parser = argparse.ArgumentParser(prog="python -m oracle.flux", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="that of the first generated repository")
    parser.add_argument("--count", type=int, default=500, help="how many repositories to generate")
    parser.add_argument("--repository", type=Path, help="use this one; flux edits its files while it runs, so copy it")
    parser.add_argument("clusters", nargs="*", default=["."], help="the folders of --repository to start from")
    options = parser.parse_args()

    os.environ["PATH"] = os.pathsep.join([str(tool_path("kustomize").parent), os.environ["PATH"]])
    generated = map(compare_generated, range(options.seed, options.seed + options.count))
    counts = Counter()
    for result in compare_repository(options.repository, options.clusters) if options.repository else generated:
        if isinstance(result, UnavailableError):
            counts["do not build offline"] += 1
            print(result)
        elif result.disagreements:
            counts["differ"] += 1
            print(result.name, *result.disagreements[:5], sep="\n  ", flush=True)
        elif isinstance(result.flux, str):
            counts["fail in both"] += 1
        else:
            counts.update({"give equal objects": 1, "objects in those": len(result.flux)})
    print(f"flux {flux_version()}:", ", ".join(f"{count} {name}" for name, count in counts.items()))
    return 1 if counts["differ"] or not counts["give equal objects"] else 0


if __name__ == "__main__":
    sys.exit(main())
