"""`--tilework-check`, `--tilework-gpu`, and what tt-metal's tests expect of pytest."""

import contextlib
from collections.abc import Generator
from typing import Any

import pytest

import tilework
from tilework import _gpu, _upstream_options

pytest_plugins = ["tilework._upstream_fixtures"]

_checking = pytest.StashKey[contextlib.ExitStack]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilework")
    group.addoption("--tilework-check", action="store_true", help="fail each test that causes a sanitizer finding")
    group.addoption("--tilework-suppress", metavar="FILE", help="a suppression file for --tilework-check")
    group.addoption("--tilework-gpu", metavar="ARCH", help="stand in for an NVIDIA GPU, such as sm_86")


def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    # Before any conftest.py asks whether there is a GPU.
    if name := early_config.known_args_namespace.tilework_gpu:
        try:
            _gpu.activate(name)
            _gpu.model()
        except ValueError as error:
            raise pytest.UsageError(f"--tilework-gpu: {error}") from None
    # A conftest.py that added one of these again would stop pytest.
    if early_config.known_args_namespace.noconftest:
        _upstream_options.add_to(parser)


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
