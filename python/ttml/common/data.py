"""Text, tokens and batches, as arrays on the host."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttml.common.utils import get_tt_metal_home, round_up_to_tile

PAD_TOKEN = "<PAD>"
BEGIN_TOKEN = "<BEG>"
END_TOKEN = "<END>"

Tokens = NDArray[np.uint32]


def load_shakespeare_text() -> str:
    """`data/shakespeare.txt` of tt-train's tree."""
    return Path(get_tt_metal_home(), "tt-train/data/shakespeare.txt").read_text("utf-8-sig").removesuffix("\n")


class CharTokenizer:
    """A token for each of a text's characters, in order of their codes."""

    def __init__(self, text: str, add_padding_token: bool = True, add_begin_end_tokens: bool = True) -> None:
        self.itos = (
            [PAD_TOKEN] * add_padding_token + sorted(set(text)) + [BEGIN_TOKEN, END_TOKEN] * add_begin_end_tokens
        )
        self.stoi = {character: token for token, character in enumerate(self.itos)}
        self.vocab_size = len(self.itos)

    def encode(self, s: str) -> list[int]:
        """Raises KeyError for a character that the text lacked."""
        return [self.stoi[character] for character in s]

    def decode(self, ids: Iterable[int]) -> str:
        """The inverse of `encode`."""
        return "".join(self.itos[token] for token in ids)


def _byte_pair_tokenizer(name: str) -> Any:
    import transformers

    path = Path(get_tt_metal_home(), "tt-train", name)
    if not name or not path.exists():
        raise FileNotFoundError(f"training_config: tokenizer_path must name a tokenizer, but is {name!r}")
    loaders: Any = transformers
    if path.is_dir():
        return loaders.AutoTokenizer.from_pretrained(path, local_files_only=True)
    return loaders.PreTrainedTokenizerFast(tokenizer_file=str(path))


def prepare_data(yaml_config: Mapping[str, Any]) -> tuple[Tokens, Tokens, int, Callable[[Iterable[int]], str]]:
    """Nine tenths of Shakespeare's tokens, the rest, the size of the vocabulary, and a decoder."""
    text = load_shakespeare_text()
    config = yaml_config.get("training_config", {})
    is_bpe = config.get("tokenizer_type") == "bpe"
    tokenizer = _byte_pair_tokenizer(config.get("tokenizer_path", "")) if is_bpe else CharTokenizer(text)
    tokens = np.array(tokenizer.encode(text), np.uint32)
    cut = len(tokens) * 9 // 10
    size = tokenizer.vocab_size if is_bpe else round_up_to_tile(tokenizer.vocab_size)
    return tokens[:cut], tokens[cut:], size, lambda ids: tokenizer.decode(list(ids))


def get_batch(split_ids: Tokens, seq_len: int, batch_size: int) -> tuple[Tokens, Tokens]:
    """Runs of tokens from places that NumPy's global generator draws, and the runs that start one later."""
    if len(split_ids) < seq_len + 2:
        raise ValueError(f"get_batch: {len(split_ids)} tokens are too few for sequences of {seq_len}")
    starts = np.random.randint(0, len(split_ids) - seq_len - 1, (batch_size, 1))
    runs = np.asarray(split_ids)[starts + np.arange(seq_len + 1)]
    return runs[:, :-1].astype(np.uint32), runs[:, 1:].astype(np.uint32)


def build_causal_mask(T: int) -> NDArray[np.float32]:
    """[1, 1, T, T], with ones where a token may look."""
    return np.tri(T, dtype=np.float32)[None, None]
