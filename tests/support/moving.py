"""Lets a property test draw any dtype and shards, and keep only the moves that a card has a program for."""

import re

from hypothesis import reject

import tilework

# tests/conformance shows that these come exactly where a card has them.
LIMITS = re.compile(
    "Can only work with|Can only tilize bfloat16|Only TILE layout|Strided slice|Cannot pad|Unsupported datatype"
    "|Shard page size|Physical shard shape|must match physical|Number of shards|width difference|unbatched|N_slices"
    "|mixed sharded|above rank 4"
)


def if_legal(op, *args, **kwargs):
    try:
        return op(*args, **kwargs)
    except tilework.CardRefusal as refusal:
        if not LIMITS.search(str(refusal)):
            raise
    reject()
