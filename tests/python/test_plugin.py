import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import warplint

FILE = "test_budgets.py"
ONE_OF_EACH = "-k", "fails_on_waits or passes_at_its_limits"


def failures(project, *command, status=1, **variables):
    """Returns the output, and each test's failure or None."""
    out = project.run(*command, "--junitxml=junit.xml", status=status, **variables).stdout
    cases = ElementTree.parse(project.folder / "junit.xml").iter("testcase")
    return out, {case.get("name"): case.findtext("failure") for case in cases}


def assert_as_named(found):
    assert found
    assert {name for name in found if found[name]} == {name for name in found if "fails" in name}


@pytest.mark.parametrize("options", [(), ("-n", "2")], ids=["alone", "xdist"])
def test_the_right_tests_fail_at_their_own_lines(project, options):
    out, found = failures(project, "pytest", "--warplint", *options)
    assert_as_named(found)
    assert len(found) == 18

    def at(words):
        return f"at {project.place(FILE, words)}\n"

    assert found["test_fails_on_waits"] == (
        "warplint: 8 waits for the GPU, but the budget is 0\n"
        f"  7 {at('in the loop')}      framework.item()  # in the loop\n"
        f"  1 {at('after the loop')}      framework.synchronize()  # after the loop"
    )
    assert f"budget is 99\n  100 {at('one too many')}" in found["test_fails_by_one_launch"]
    assert "40000 launches, but" in found["test_fails_counting_all_threads"]
    assert f"hidden-sync {at('in the helper')}" in found["test_fails_on_a_warning"]
    assert "cost: 100 calls" in found["test_fails_on_a_warning"]
    assert "cost: 90 calls" in found["test_fails_on_the_same_warning"]
    assert f"small-grid: narrow {at('launched again')}" in found["test_fails_on_that_kernel_again"]
    assert "error: invalid-launch" in found["test_fails_on_an_error"]
    assert "sub-warp-block: child" in found["test_fails_on_its_child"]

    summary = out[out.index("= warplint =") : out.index("short test summary")]

    def owners(title):
        (names,) = re.findall(f"{re.escape(title)}.*?\n  (?:from|in): ([^\n]*)", summary, re.DOTALL)
        return names.replace(f"{FILE}::", "")

    assert owners(f"hidden-sync {at('in the helper')}") == (
        "test_fails_on_a_warning, test_fails_on_the_same_warning"
    )
    assert owners("sub-warp-block: unbudgeted") == "test_passes_without_a_budget"
    assert owners("sub-warp-block: weights") == "test_passes_whatever_its_fixtures_do (setup)"
    assert owners("no CUDA call was seen") == "test_passes_without_cuda"
    assert "17 tests used the GPU" in summary


def test_without_the_flag_it_does_nothing(project):
    project.write(
        "test_absent.py",
        "import pathlib, sys\n"
        "def test_passes():\n"
        "    assert 'libwarplint' not in pathlib.Path('/proc/self/maps').read_text()\n"
        "    assert 'warplint._pytest' not in sys.modules\n",
    )
    out, found = failures(project, "pytest", "--strict-markers", "-Werror", "-q", status=0)
    assert len(found) == 19 and not any(found.values())
    assert "warplint" not in out.replace(str(project.folder), "")


@pytest.mark.parametrize(
    "command, variables",
    [
        (("python", "-m", "pytest", "--warplint", "-s"), {"WARPLINT_TIMING": "0"}),
        (("pytest",), {"PYTEST_ADDOPTS": "--warplint", "LD_PRELOAD": "libm.so.6"}),
        (("warplint", "run", "--", "pytest", "--warplint"), {}),
    ],
    ids=["module", "addopts", "under-run"],
)
def test_other_ways_to_start_it(project, command, variables):
    project.write("conftest.py", "import framework\nframework.launch('early', block=8)")
    out, found = failures(project, *command, *ONE_OF_EACH, **variables)
    assert_as_named(found)
    assert re.search("sub-warp-block: early at conftest.py:2.*from: the collection", out, re.DOTALL)


def test_an_installation_whose_path_has_a_space(project):
    shutil.copytree(Path(warplint.__file__).parent, project.folder / "my packages/warplint")
    _, found = failures(project, "pytest", "--warplint", *ONE_OF_EACH, PYTHONPATH="my packages")
    assert_as_named(found)


def test_the_code_of_a_jit_is_judged_with_each_tests_own_block(project):
    ptx = Path(os.environ["FAKE_DRIVER"], "samples/sample.ptx").read_bytes()
    project.write(
        "test_jit.py",
        "import framework, pytest\n"
        "pytestmark = pytest.mark.warplint(warnings=0)\n"
        "def run(*block):\n"
        f"    framework.compile_and_launch({ptx!r}, '_ZN4demo7stripesIfEEvPT_', block)\n"
        "def test_fails(): run(16, 16)\n"
        "def test_passes(): run(32, 8)\n",
    )
    _, found = failures(project, "pytest", "--warplint", "test_jit.py")
    assert_as_named(found)
    assert re.search(r"divergent-branch: .*stripes.* at .*sample.cu:7\n", found["test_fails"])


def test_a_suppressed_warning_fails_no_test(project):
    project.write("accepted", "small-grid:narrow\n")
    project.write("conftest.py", "import os\ndef pytest_runtest_setup(): os.chdir('/')")
    command = "pytest", "--warplint", "-k", "fails_on_a_kernel"
    assert "1 passed" in project.run(*command, WARPLINT_SUPPRESS="accepted").stdout


def test_a_tests_own_failure_and_a_wrong_marker_are_named(project):
    project.write(
        "test_wrong.py",
        "import framework, pytest\n"
        "@pytest.mark.warplint(launches=0)\n"
        "def test_own(): assert framework.launch() == 5\n"
        "@pytest.mark.warplint(syncs=0)\n"
        "def test_name(): pass\n"
        "@pytest.mark.warplint(waits=False)\n"
        "def test_value(): pass\n"
        "@pytest.mark.warplint\n"
        "def test_bare(): pass\n",
    )
    _, found = failures(project, "pytest", "--warplint", "test_wrong.py")
    assert "assert 0 == 5" in found["test_own"] and "budget" not in found["test_own"]
    assert "no limit named 'syncs'" in found["test_name"]
    assert "needs a count" in found["test_value"]
    assert "takes named limits" in found["test_bare"]


def test_no_budget_passes_unwatched(project):
    project.write(
        "main.py", "import sys, pytest\nprint('once')\nsys.exit(pytest.main(['--warplint']))"
    )
    done = project.run("python", "main.py", status=4)
    assert done.stdout.count("once") == 1 and "warplint run -- python" in done.stderr
    assert "switched off" in project.run("pytest", "--warplint", status=4, WARPLINT="0").stderr
    gone = project.run("pytest", "--warplint", status=4, LD_PRELOAD="/gone/libwarplint.so")
    assert "could not be loaded" in gone.stderr
    project.write(
        "test_deep.py",
        "import ctypes, os, pytest\n"
        "@pytest.mark.warplint(launches=10)\n"
        "def test_deep(): ctypes.CDLL('libsites.so', os.RTLD_DEEPBIND).two_lines()\n",
    )
    _, found = failures(project, "pytest", "--warplint", "test_deep.py")
    assert "could not be checked: CUDA was started out of warplint's sight" in found["test_deep"]


def test_a_run_without_cuda_says_so_and_leaves_no_folder(project):
    out = project.run("pytest", "--warplint", "-k", "without_cuda").stdout
    assert "nothing was checked" in out
    assert not list((project.folder / "tmp").glob("warplint-*"))


SERVER = """
import subprocess, sys, pytest
SERVE = "import framework, sys\\nfor line in sys.stdin: print(framework.launch(grid=int(line)), flush=True)"
@pytest.fixture(scope="module")
def server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVE], **pipes) as child:
        def ask(grid):
            print(grid, file=child.stdin, flush=True)
            return child.stdout.readline()
        yield ask
pytestmark = pytest.mark.warplint(warnings=0)
def test_passes_first(server):
    import time
    server(8448), time.sleep(0.5)
def test_fails_on_the_servers_error(server): server(0)
def test_passes_afterwards(server): server(8448)
"""


@pytest.mark.parametrize("folder", ["reports", "r[1]/%h/rank-%r-%p"])
def test_a_child_that_outlives_a_test_is_read_again(project, folder):
    project.write("test_server.py", SERVER)
    out, found = failures(project, "pytest", "--warplint", "test_server.py", WARPLINT_DIR=folder)
    assert_as_named(found)
    assert "invalid-launch" in found["test_fails_on_the_servers_error"]
    assert f"reports are in {project.folder / folder.split('/')[0]}\n" in out


def test_a_mistyped_suppression_is_named_and_hides_nothing(project):
    project.write("accepted", "smal-grid:narrow\n")
    command = "pytest", "--warplint", "-k", "fails_on_an_error"
    out, found = failures(project, *command, WARPLINT_SUPPRESS="accepted")
    assert "did you mean small-grid" in found["test_fails_on_an_error"]
    assert "error: invalid-launch" in out and "1 finding, but some may be missing" in out


def test_a_report_that_a_child_could_not_save_fails_the_budget(project):
    project.write(
        "test_full.py",
        "import os, pytest\n"
        "@pytest.mark.warplint(warnings=0)\n"
        "def test_full():\n"
        "    os.system('ulimit -f 0; python -c \"import framework; framework.launch()\"')\n",
    )
    _, found = failures(project, "pytest", "--warplint", "test_full.py")
    assert "could not save all of its report" in found["test_full"]


@pytest.mark.parametrize("kind, word", [("TestCase", ""), ("IsolatedAsyncioTestCase", "async ")])
def test_a_test_cases_set_up_counts_towards_no_budget(project, kind, word):
    project.write(
        "test_case.py",
        "import framework, pytest, unittest\n"
        "@pytest.mark.warplint(launches=1, waits=0)\n"
        f"class Case(unittest.{kind}):\n"
        "    def setUp(self): framework.launch(), framework.launch(), framework.item()\n"
        "    def tearDown(self): framework.item()\n"
        f"    {word}def test_passes(self): framework.launch()\n"
        f"    {word}def test_fails(self): framework.launch(), framework.launch()\n",
    )
    _, found = failures(project, "pytest", "--warplint", "test_case.py")
    assert_as_named(found)
    assert "2 launches, but the budget is 1" in found["test_fails"]


def test_a_crash_after_a_test_has_returned_is_that_tests(project):
    project.write(
        "test_crash.py",
        "import framework, pytest\n"
        "pytestmark = pytest.mark.warplint(warnings=0)\n"
        "def test_fails(): framework.launch('bad', 300000, fault=700)\n"
        "def test_passes(): framework.synchronize()\n",
    )
    _, found = failures(project, "pytest", "--warplint", "test_crash.py")
    assert_as_named(found)
    assert "kernel-fault: bad" in found["test_fails"]


def test_only_the_newest_temporary_folders_stay(project):
    for number in range(12):
        (project.folder / f"tmp/warplint-{number:016x}").mkdir()
    out = project.run("pytest", "--warplint", "-k", "passes_at_its_limits").stdout
    assert len(list((project.folder / "tmp").glob("warplint-*"))) == 10
    assert list(Path(re.findall("reports are in (.*)", out)[0]).glob("*.json"))
