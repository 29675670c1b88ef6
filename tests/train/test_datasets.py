import collections

import pytest

import ttml
from ttml.datasets import DataLoader, InMemoryTokenDataset
from ttml.tokenizers import CharTokenizer

CONTEXT = ttml.autograd.AutoContext.get_instance()


def test_an_epoch_has_each_sample_once_and_the_seed_fixes_the_order():
    assert list(DataLoader("abcde", 2, collate_fn="".join)) == ["ab", "cd", "e"]
    loader = DataLoader(range(50), 8, shuffle=True)
    CONTEXT.set_seed(3)
    first, second = list(loader), list(loader)
    CONTEXT.set_seed(3)
    assert list(loader) == first != second
    assert sorted(sample for batch in second for sample in batch) == list(range(50))


def test_every_order_is_as_likely():
    CONTEXT.set_seed(0)
    loader = DataLoader("abc", 3, shuffle=True, collate_fn="".join)
    counts = collections.Counter(batch for _ in range(6000) for batch in loader)
    assert sorted(counts.values()) == pytest.approx([1000] * 6, rel=0.1)


def test_a_token_dataset_pairs_each_run_with_the_next():
    assert list(InMemoryTokenDataset([5, 6, 7, 8], 2)) == [([5, 6], [6, 7]), ([6, 7], [7, 8])]
    assert len(InMemoryTokenDataset([5, 6], 3)) == 0
    with pytest.raises(RuntimeError, match="batch_size must be positive"):
        DataLoader([], 0)


def test_a_token_is_a_whole_character():
    tokenizer = CharTokenizer.train("né😀\0n")
    assert tokenizer.get_vocabulary() == {"<PAD>": 0, "\0": 1, "n": 2, "é": 3, "😀": 4, "<BEG>": 5, "<END>": 6}
    assert tokenizer.encode("😀én") == [4, 3, 2]
    assert tokenizer.decode([3, 1, 4]) == "é\0😀"
    with pytest.raises(RuntimeError, match="'ü' is not in the vocabulary"):
        tokenizer.encode("nü")
    with pytest.raises(RuntimeError, match="token 7 is not"):
        tokenizer.decode([7])


def test_iterators_do_not_disturb_each_other():
    loader = DataLoader(range(40), 3, shuffle=True)
    CONTEXT.set_seed(3)
    alone = [list(loader), list(loader)]
    CONTEXT.set_seed(3)
    assert list(zip(loader, loader, strict=True)) == list(zip(*alone, strict=True))


@pytest.mark.parametrize("look", [lambda loader: next(iter(loader)), list])
def test_the_state_is_the_loops_after_a_look_from_inside_it(look):
    loader, resumed = (DataLoader(range(40), 4, shuffle=True) for _ in range(2))
    seen = []
    for batch in loader:
        seen.append(batch)
        look(loader)
        if len(seen) == 3:
            resumed.set_state_dict(loader.get_state_dict())
    assert sorted(sample for batch in seen for sample in batch) == list(range(40))
    assert list(resumed) == seen[3:]
