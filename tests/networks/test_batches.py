import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lunarbook.networks.batches import blocks
from lunarbook.networks.design import Network


@settings(max_examples=60, derandomize=True, deadline=None)
@given(windows=st.integers(1, 400), batch_size=st.integers(1, 500), epochs=st.integers(1, 40))
def test_blocks_of_one_shape_hold_the_batches_of_each_epoch(windows, batch_size, epochs):
    shuffles = Network("lstm", epochs=epochs).shuffles(windows)
    starts = range(0, windows, batch_size)
    expected = [order[start:][:batch_size].tolist() for order in shuffles for start in starts]

    found = list(blocks(shuffles, batch_size))

    assert len({rows.shape for rows, _ in found}) == 1
    rows, sizes = map(np.concatenate, zip(*found, strict=True))
    batches = [row[:size].tolist() for row, size in zip(rows, sizes, strict=True)]
    assert batches[: len(expected)] == expected
    assert not any(batches[len(expected) :])


def test_a_batch_far_larger_than_the_record_is_not_padded_to_its_size():
    (rows, _), *_ = blocks(Network("lstm", epochs=2).shuffles(250), batch_size=1_000_000)
    assert rows.shape[1] == 256
