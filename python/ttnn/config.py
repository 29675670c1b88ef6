"""`ttnn.CONFIG`, and the ways to change it."""

import contextlib
import copy
import dataclasses
import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

__all__ = [
    "CONFIG",
    "CONFIG_OVERRIDES",
    "CONFIG_PATH",
    "Config",
    "load_config_from_dictionary",
    "load_config_from_json_file",
    "manage_config",
    "save_config_to_json_file",
]

_NOT_IMPLEMENTED = {
    "enable_detailed_buffer_report",
    "enable_detailed_tensor_report",
    "enable_graph_report",
    "enable_logging",
}


@dataclasses.dataclass
class Config:
    """Upstream's settings. Turning on one of its reports warns, since Tilework does not write them."""

    cache_path: Path = Path("~/.cache/ttnn")
    model_cache_path: Path = Path("~/.cache/ttnn/models")
    tmp_dir: Path = Path("/tmp/ttnn")
    enable_model_cache: bool = False
    enable_fast_runtime_mode: bool = True
    validate_program_args: bool = False
    throw_exception_on_fallback: bool = False
    enable_logging: bool = False
    enable_graph_report: bool = False
    enable_graph_python_stack_traces: bool = False
    enable_detailed_buffer_report: bool = False
    enable_detailed_tensor_report: bool = False
    enable_comparison_mode: bool = False
    comparison_mode_should_raise_exception: bool = False
    comparison_mode_pcc: float = 0.9999
    root_report_path: Path = Path("generated/ttnn/reports")
    report_name: Path | None = None
    strict_ccl_topology: bool = False

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.__dataclass_fields__:
            raise AttributeError(f"ttnn.CONFIG has no setting '{name}'")
        default = getattr(Config, name)
        if isinstance(default, bool | float):
            if not isinstance(value, int | float):
                raise TypeError(f"ttnn.CONFIG.{name} must be a {type(default).__name__}, but is {value!r}")
            value = type(default)(value)
        elif value is not None or default is not None:
            value = Path(os.path.expanduser(value))
        if value and name in _NOT_IMPLEMENTED:
            warnings.warn(f"ttnn.CONFIG.{name} is not implemented in Tilework", RuntimeWarning, stacklevel=2)
        super().__setattr__(name, value)
        if name in _watchers and self is CONFIG:
            _watchers[name](value)


_watchers: dict[str, Callable[[Any], None]] = {}
CONFIG = Config()


def watch(name: str, watcher: Callable[[Any], None]) -> None:
    """Tells `watcher` a setting's value, now and whenever it is set."""
    _watchers[name] = watcher
    watcher(getattr(CONFIG, name))


def _set_quietly(settings: Mapping[str, Any]) -> None:
    vars(CONFIG).update(settings)
    for name in _watchers.keys() & settings.keys():
        _watchers[name](settings[name])


def load_config_from_dictionary(config: Mapping[str, Any], from_file: bool = False, source: object = None) -> None:
    """Changes the settings that it names.

    An unknown one or a bad value is a ValueError, and then none is changed. With `from_file` it is skipped with a
    warning instead, since another release may have written the file.
    """
    changed = copy.copy(CONFIG)
    for name, value in config.items():
        try:
            setattr(changed, name, value)
        except (AttributeError, TypeError) as error:
            is_known = name in Config.__dataclass_fields__
            fault = (
                f"Bad value for configuration key {name}: {error}" if is_known else f"Unknown configuration key: {name}"
            )
            fault += f" (from {source})" if source else ""
            if not from_file:
                raise ValueError(fault) from None
            warnings.warn(fault, RuntimeWarning, stacklevel=2)
    _set_quietly(vars(changed))


def _settings_in(text: str | bytes, source: object) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except ValueError as error:
        raise ValueError(f"{source} is not JSON: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{source} must hold a JSON object of settings")
    return settings


def load_config_from_json_file(json_path: str | os.PathLike[str]) -> None:
    """Changes the settings that a JSON object names. What cannot be read or used is skipped with a warning."""
    try:
        settings = _settings_in(Path(json_path).read_bytes(), json_path)
    except (OSError, ValueError) as error:
        warnings.warn(f"Failed to load ttnn configuration: {error}", RuntimeWarning, stacklevel=2)
    else:
        load_config_from_dictionary(settings, from_file=True, source=json_path)


def save_config_to_json_file(json_path: str | os.PathLike[str]) -> None:
    """Writes every setting."""
    Path(json_path).write_text(json.dumps(dataclasses.asdict(CONFIG), indent=4, default=str) + "\n")


@contextlib.contextmanager
def manage_config(name: str, value: Any) -> Iterator[None]:
    """Changes one setting for the length of a block."""
    before = getattr(CONFIG, name)
    setattr(CONFIG, name, value)
    try:
        yield
    finally:
        _set_quietly({name: before})


CONFIG_PATH = Path(os.environ["TTNN_CONFIG_PATH"]) if os.environ.get("TTNN_CONFIG_PATH") else None
CONFIG_OVERRIDES = os.environ.get("TTNN_CONFIG_OVERRIDES") or None
if CONFIG_PATH is not None and CONFIG_PATH.exists():
    load_config_from_json_file(CONFIG_PATH)
elif CONFIG_PATH is not None:
    CONFIG_PATH.parent.mkdir(parents=True, exist_ok=True)
    save_config_to_json_file(CONFIG_PATH)
if CONFIG_OVERRIDES is not None:
    load_config_from_dictionary(_settings_in(CONFIG_OVERRIDES, "TTNN_CONFIG_OVERRIDES"), source="TTNN_CONFIG_OVERRIDES")
