"""Compares offline verdicts on the built-in kinds with those of a real API server, and prints each disagreement."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from pathlib import Path

from oracle.builtin.judges import Judges, Outcome, oracle_plane
from oracle.builtin.replay import replayed
from oracle.builtin.rounds import Rounds


def _outcomes(judges: Judges, options: argparse.Namespace) -> Generator[Outcome, None, None]:
    if options.replay:
        yield from replayed(judges, map(json.loads, options.replay.read_text().splitlines()))
    else:
        yield from Rounds(judges, options.seed, options.kind).outcomes()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m oracle.builtin", description=__doc__)
    parser.add_argument("--edits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--kubernetes-version", default="1.34", help="after 1.34, that server with the later feature gates"
    )
    parser.add_argument("--kind", action="append", default=[], help="only this kind; repeatable")
    parser.add_argument("--at-least", type=float, default=0.995, help="the share that must agree")
    parser.add_argument("--save", type=Path, help="write the disagreements here, with both objects, as JSON lines")
    parser.add_argument("--replay", type=Path, metavar="CASES", help="use these recorded pairs, not generated edits")
    options = parser.parse_args()

    verdicts: Counter[str] = Counter()
    missed = []
    with (
        oracle_plane(options.kubernetes_version) as plane,
        closing(_outcomes(Judges(plane, options.kubernetes_version), options)) as outcomes,
    ):
        for outcome in islice(outcomes, options.edits):
            verdicts[outcome.server] += 1
            if not outcome.agrees:
                missed.append(outcome)
                print(outcome, flush=True)
    if options.save:
        options.save.write_text("".join(f"{json.dumps(outcome._asdict())}\n" for outcome in missed))
    if not verdicts:
        parser.error("there was nothing to edit: check --kind and --edits")
    share = 1 - len(missed) / verdicts.total()
    print("the server said:", ", ".join(f"{count} {action}" for action, count in verdicts.most_common()))
    print(
        f"{verdicts.total() - len(missed)}/{verdicts.total()} agree ({share:.2%}), "
        f"{sum(it.is_false_alarm for it in missed)} false alarms, {sum(it.is_unsafe for it in missed)} unsafe replaces"
    )
    return 0 if share >= options.at_least else 1


if __name__ == "__main__":
    sys.exit(main())
