"""What pytest loads in every run. All that it does without --warplint is to know the names."""

from __future__ import annotations

from collections.abc import Generator
from inspect import signature

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("warplint").addoption(
        "--warplint",
        action="store_true",
        help="lint each test's use of the GPU, and hold it to the budget of its warplint marker",
    )


def _check_versions() -> None:
    if not hasattr(pytest, "StashKey") or "wrapper" not in signature(pytest.hookimpl).parameters:
        raise pytest.UsageError("--warplint needs pytest 7 and pluggy 1.2, or later")


# Outermost, so that it comes before the capture of output and before any conftest starts CUDA.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    if early_config.known_args_namespace.warplint:
        _check_versions()
        from warplint._pytest import preload

        preload.arrange(early_config)
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "warplint(warnings=N, waits=N, launches=N): with --warplint, the most that the test may "
        "have of warplint's warnings, waits for the GPU, and launches",
    )
    if config.getoption("warplint"):
        from warplint._pytest import folder, preload, summary, watcher

        preload.require(config)
        config.pluginmanager.register(watcher.Watcher(), "warplint-watcher")
        config.pluginmanager.register(summary.Summary(), "warplint-summary")
        if (temporary := folder.Temporary()).is_temporary() and not hasattr(config, "workerinput"):
            config.pluginmanager.register(temporary, "warplint-folder")
