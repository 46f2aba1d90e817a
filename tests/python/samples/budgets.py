"""Each test's name says how it is to end under `pytest --warplint`."""

import subprocess
import sys
import threading

import framework
import pytest

budget = pytest.mark.warplint


def read_in_a_loop(turns):
    for _ in range(turns):
        framework.launch(micros=2000)
        framework.item()  # in the helper
        framework.compute(0.001)


@pytest.fixture
def model():
    framework.launch("weights", block=8)
    framework.item()
    yield
    framework.item()


@budget(waits=0)
def test_fails_on_waits():
    for _ in range(7):
        framework.launch()
        framework.item()  # in the loop
    framework.synchronize()  # after the loop


@budget(warnings=0, waits=1, launches=100)
def test_passes_at_its_limits():
    for _ in range(100):
        framework.launch()
    framework.item()


@budget(launches=99)
def test_fails_by_one_launch():
    for _ in range(100):
        framework.launch()  # one too many
    framework.item()


@budget(warnings=0)
def test_fails_on_a_warning():
    read_in_a_loop(100)


@budget(warnings=0, waits=1)
def test_passes_with_one_call_of_the_same_line():
    read_in_a_loop(1)


@budget(warnings=0)
def test_fails_on_the_same_warning():
    read_in_a_loop(90)


@budget(warnings=0)
def test_fails_on_a_kernel():
    for _ in range(20):
        framework.launch("narrow", 2000, grid=4)
    framework.synchronize()


@budget(warnings=0)
def test_passes_with_that_kernel_on_a_full_grid():
    for _ in range(20):
        framework.launch("narrow", 2000)
    framework.synchronize()


@budget(warnings=0)
def test_fails_on_that_kernel_again():
    for _ in range(10):
        framework.launch("narrow", 2000, grid=4)  # launched again
    framework.synchronize()


@budget(warnings=0)
def test_fails_on_an_error():
    assert framework.launch(block=2048) != 0


@budget(warnings=0, waits=0, launches=0)
def test_passes_whatever_its_fixtures_do(model):
    framework.allocate_and_free()


@budget(launches=3)
def test_passes_with_a_launch_for_each_replay():
    replay = framework.capture(5)
    for _ in range(3):
        replay()


@budget(launches=39_999)
def test_fails_counting_all_threads():
    def work():
        framework.enter_thread()
        for _ in range(10_000):
            framework.launch("tiny", 0)

    framework.start()
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@budget(warnings=0)
def test_fails_on_its_child():
    child = "import framework; framework.launch('child', block=8); framework.item()"
    assert subprocess.run([sys.executable, "-c", child], capture_output=True).stderr == b""


def test_passes_without_a_budget():
    framework.launch("unbudgeted", block=8)
    framework.item()


@budget(waits=0)
def test_passes_without_cuda():
    assert framework.driver


@budget(waits=0, launches=0)
class TestInherited:
    @budget(launches=None)
    def test_passes_with_a_limit_lifted(self):
        framework.launch()

    @budget(launches=5)
    def test_fails_on_the_other_limit(self):
        framework.launch()
        framework.item()
