"""The back end under its second name, `cpu`, which is the one that `torch.compile` asks Triton for.

triton-cpu has an entry point of that name too, and Triton keeps whichever it finds last. So where there is another,
this one leads to its modules.
"""

import importlib
import sys
from importlib.metadata import entry_points

for entry in entry_points(group="triton.backends", name="cpu"):
    if entry.value != __name__:
        for part in ("compiler", "driver"):
            sys.modules[f"{__name__}.{part}"] = importlib.import_module(f"{entry.value}.{part}")
