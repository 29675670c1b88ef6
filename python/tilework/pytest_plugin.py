"""Upstream's usual fixtures, and `--tilework-check`. A project's own fixtures of the same names come first."""

import contextlib
import os
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

import tilework

if TYPE_CHECKING:
    import ttnn

_checking = pytest.StashKey[contextlib.ExitStack]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilework")
    group.addoption("--tilework-check", action="store_true", help="fail each test that causes a sanitizer finding")
    group.addoption("--tilework-suppress", metavar="FILE", help="a suppression file for --tilework-check")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("tilework_check"):
        # This one keeps the sanitizer attached between tests, so that it knows the tensors that they share.
        stack = config.stash[_checking] = contextlib.ExitStack()
        try:
            stack.enter_context(tilework.check(config.getoption("tilework_suppress")))
        except RuntimeError as error:
            raise pytest.UsageError(str(error).rpartition("info:\n")[2]) from None


def pytest_sessionfinish(session: pytest.Session) -> None:
    try:
        session.config.stash.get(_checking, contextlib.ExitStack()).close()
    except tilework.CheckError as error:
        session.config.get_terminal_writer().line(f"\nOutside any test:\n{error}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _checked(item: pytest.Item) -> Generator[None, Any, Any]:
    if _checking not in item.config.stash:
        return (yield)
    try:
        with tilework.check():
            return (yield)
    except tilework.CheckError as error:
        report = str(error)
    pytest.fail(report, pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, Any, Any]:
    return (yield from _checked(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    return (yield from _checked(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, Any, Any]:
    return (yield from _checked(item))


@pytest.fixture
def device_params(request: pytest.FixtureRequest) -> dict[str, Any]:
    """Arguments for opening the device. Parametrize it with `indirect=True`."""
    return dict(getattr(request, "param", None) or {})


@contextlib.contextmanager
def _opening(device_params: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Gives the arguments for opening a device. The fabric that the parameters name is set until the block ends."""
    import ttnn

    arguments = dict(device_params)
    dispatch = arguments.pop("dispatch_core_type", None), arguments.pop("dispatch_core_axis", None)
    arguments.setdefault("dispatch_core_config", ttnn.DispatchCoreConfig(*dispatch))
    arguments.pop("reliability_mode", None)  # links never fail here
    fabric = arguments.pop("fabric_config", None)
    with contextlib.ExitStack() as stack:
        if fabric:
            # Upstream's models pass True, and leave the choice to their conftest.py.
            ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D if fabric is True else fabric)
            stack.callback(ttnn.set_fabric_config, ttnn.FabricConfig.DISABLED)
        yield arguments


@pytest.fixture
def device(device_params: dict[str, Any]) -> Iterator["ttnn.MeshDevice"]:
    """One chip, closed after the test."""
    import ttnn

    with _opening(device_params) as arguments:
        opened = ttnn.open_device(device_id=0, **arguments)
        yield opened
        ttnn.close_device(opened)


@pytest.fixture
def mesh_device(request: pytest.FixtureRequest, device_params: dict[str, Any]) -> Iterator["ttnn.MeshDevice"]:
    """The whole board, or with `indirect=True` a mesh of `(rows, cols)` or a row of some chips."""
    import ttnn

    asked = getattr(request, "param", None)
    shape = None if asked is None else ttnn.MeshShape(*((1, asked) if isinstance(asked, int) else asked))
    if shape is not None and os.environ.get("TILEWORK_BOARD") and shape.mesh_size() > ttnn.get_num_devices():
        pytest.skip(f"{shape} needs more chips than TILEWORK_BOARD has")
    with _opening(device_params) as arguments:
        opened = ttnn.open_mesh_device(shape, **arguments)
        yield opened
        ttnn.close_mesh_device(opened)
