from contextlib import closing
from itertools import islice

from oracle.builtin.judges import Judges, oracle_plane
from oracle.builtin.rounds import Rounds
from oracle.builtin.seeds import seeds_for

EDITS_A_SEED = 5


def test_generated_edits_to_every_kind_get_the_servers_verdict():
    seeds = seeds_for(34)
    with (
        oracle_plane("1.34") as plane,
        closing(Rounds(Judges(plane, "1.34"), seed=1).outcomes(EDITS_A_SEED)) as endless,
    ):
        outcomes = list(islice(endless, EDITS_A_SEED * len(seeds)))
    assert {outcome.kind for outcome in outcomes} == {seed["kind"] for seed, _ in seeds}
    assert {outcome.server for outcome in outcomes} >= {"update", "replace", "invalid"}
    missed = [outcome for outcome in outcomes if not outcome.agrees]
    # A run this short can meet a few of the known limits. The long run holds the rate to 99.5%.
    assert len(missed) <= 0.01 * len(outcomes), "\n".join(map(str, missed))
    assert [str(it) for it in missed if it.is_false_alarm and "assumed" not in it.offline_said] == []
