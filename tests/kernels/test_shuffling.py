from collections import Counter

from scipy.stats import chisquare

from neuronkit.kernels.rows import shuffled_rows


def test_an_order_holds_each_row_once_and_depends_on_seed_and_epoch():
    order = shuffled_rows(1000, 3, 5).tolist()
    assert sorted(order) == list(range(1000))
    assert order == shuffled_rows(1000, 3, 5).tolist()
    assert order != shuffled_rows(1000, 3, 6).tolist()
    assert order != shuffled_rows(1000, 4, 5).tolist()


def test_every_order_is_equally_likely():
    counts = Counter(tuple(shuffled_rows(4, 0, epoch)) for epoch in range(12_000))
    assert len(counts) == 24
    assert chisquare(list(counts.values())).pvalue > 0.001
