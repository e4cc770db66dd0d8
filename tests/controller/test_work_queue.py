from fieldlock.cluster.waiting import Backoff
from fieldlock.controller.work_queue import WorkQueue


def test_a_key_is_held_once_and_not_given_out_while_it_runs():
    queue = WorkQueue(Backoff(600, 600))
    for key in "aab":
        queue.add(key)
    assert queue.take() == "a"
    queue.add("a")
    queue.add("c")
    assert [queue.take(), queue.take()] == ["b", "c"]
    for key in "abc":
        queue.done(key, failed=False)
    assert queue.take() == "a"
    queue.done("a", failed=False)
    assert queue.is_idle


def test_a_failure_waits_for_its_pause_unless_the_key_changes():
    queue = WorkQueue(Backoff(600, 600))
    queue.add("a")
    queue.done(queue.take(), failed=True)
    assert queue.is_idle
    queue.add("a")
    assert queue.take() == "a"
    queue.add("a")
    queue.done("a", failed=True)
    assert queue.take() == "a"


def test_a_failure_is_retried_and_a_closed_queue_gives_nothing():
    queue = WorkQueue(Backoff(0.01, 1))
    queue.add("a")
    queue.done(queue.take(), failed=True)
    assert queue.take() == "a"
    queue.add("b")
    queue.close()
    assert queue.take() is None
