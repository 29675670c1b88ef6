"""Dictionaries whose keys are attributes too."""

from collections.abc import Mapping
from typing import Any


class DotAccessDict(dict[Any, Any]):
    """As upstream's, setting an attribute hides a key of that name and leaves the dictionary as it is."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no '{name}' among {list(self)}") from None

    def __delattr__(self, name: str) -> None:
        del self[name]


def make_dot_access_dict(dictionary: Mapping[Any, Any], *, ignore_types: Any = None) -> Any:
    """Also converts the dictionaries inside it, but for those of `ignore_types`."""
    if not isinstance(dictionary, dict) or isinstance(dictionary, (DotAccessDict, ignore_types or ())):
        return dictionary
    return DotAccessDict(
        {key: make_dot_access_dict(value, ignore_types=ignore_types) for key, value in dictionary.items()}
    )
