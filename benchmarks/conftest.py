"""The `race` fixture, which times swarmkit beside its peers, and the table of ratios."""

import os
import time

import pytest
from threadpoolctl import threadpool_limits

RATIOS = []
FIGURES = []


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="one round each, without `large` cases")


def pytest_configure(config):
    config.addinivalue_line("markers", "large: left out by --quick")
    # Child processes read these; `one_thread` covers this process.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        items[:] = [item for item in items if not item.get_closest_marker("large")]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def least_time(function, rounds):
    """The least of `rounds` timings, or of fewer once they have taken two seconds."""
    times = []
    while len(times) < rounds and sum(times) < 2:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.fixture
def race(benchmark, request):
    """race(ours, {name: peer}) times calls without arguments, and returns {name: seconds}.

    `per` divides each time, as by a number of evaluations, after `less` seconds are taken off it.
    A slow peer may do only the `peer_share` of our work.
    """

    def run(ours, peers=None, *, rounds=5, warmup=1, per=1, less=0.0, peer_share=1.0):
        rounds = 1 if request.config.getoption("--quick") else rounds
        benchmark.pedantic(ours, rounds=rounds, warmup_rounds=warmup)
        times = {"swarmkit": benchmark.stats.stats.min}
        times |= {
            name: least_time(peer, rounds) / peer_share for name, peer in (peers or {}).items()
        }
        times = {name: (seconds - less) / per for name, seconds in times.items()}
        benchmark.extra_info.update(times)
        RATIOS.append((request.node.name.removeprefix("test_"), times))
        return times

    return run


@pytest.fixture
def figure(request):
    """figure(name=value, ...) prints measures other than time, such as accuracy or memory."""
    return lambda **values: FIGURES.append((request.node.name.removeprefix("test_"), values))


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("swarmkit's time, and each peer's as a multiple of it, fastest first")
    for name, times in RATIOS:
        ours = times["swarmkit"]
        peers = sorted((seconds, peer) for peer, seconds in times.items() if peer != "swarmkit")
        ratios = ", ".join(f"{peer} {seconds / ours:.2f}x" for seconds, peer in peers)
        terminalreporter.line(f"{name:<56}{duration(ours):>10}  {ratios}")
    terminalreporter.section("other figures")
    for name, values in FIGURES:
        text = ", ".join(f"{key} {value:.4g}" for key, value in values.items())
        terminalreporter.line(f"{name:<56}{text}")
