from hypothesis import given, settings
from hypothesis import strategies as st

from lunarbook.running.dealing import deal


def in_turns(kinds, workers):
    """The positions that each worker takes, if all jobs last as long."""
    hands, taken = deal(kinds, kinds, workers), [[] for _ in range(workers)]
    for turn in range(len(kinds)):
        position, job = next(hands[turn % workers])
        assert job == kinds[position]
        taken[turn % workers].append(position)
    assert not any(next(hand, None) for hand in hands)
    return taken


@settings(max_examples=60, derandomize=True, deadline=None)
@given(kinds=st.lists(st.sampled_from("abcd"), max_size=40), workers=st.integers(1, 6))
def test_each_job_is_taken_once_and_no_worker_idles_while_one_is_left(kinds, workers):
    positions = [position for own in in_turns(kinds, workers) for position in own]
    assert sorted(positions) == list(range(len(kinds)))


def test_workers_share_no_kind_while_there_are_kinds_enough():
    kinds = list("abcd" * 6)
    met = [{kinds[position] for position in own} for own in in_turns(kinds, 2)]
    assert met == [{"a", "c"}, {"b", "d"}]
