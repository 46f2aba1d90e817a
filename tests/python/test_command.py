"""The least that any installation must do."""

import importlib.metadata
import json
import sys

RUN = "warplint", "run", "--format", "json"


def test_run_finds_a_fault_at_its_line_and_times_the_regions(project):
    done = project.run(*RUN, "--fail-on", "warning", "--", "python", "train.py", status=1)
    report = json.loads(done.stdout)
    (finding,) = [one for one in report["findings"] if one["rule"] == "hidden-sync"]
    assert finding["severity"] == "warning"
    assert finding["site"]["place"].endswith(project.place("train.py", "the fault"))
    assert finding["site"]["range"] == "forward"
    regions = {one["name"]: one for one in report["time"]["ranges"]}
    assert regions.keys() == {"load", "forward"}
    assert regions["load"]["idle_ns"] > regions["load"]["busy_ns"]
    assert regions["forward"]["idle_ns"] < regions["forward"]["busy_ns"]


def test_the_package_has_the_commands_version_and_needs_nothing(project):
    version = importlib.metadata.version("warplint")
    assert project.run("warplint", "--version").stdout == f"warplint {version}\n"
    assert not importlib.metadata.requires("warplint")


def test_the_program_gets_none_of_pythons_signals_or_locale(project):
    program = "sh", "-c", "grep SigIgn /proc/self/status; echo $LC_CTYPE"
    assert project.run("warplint", "run", "--", *program).stdout == project.run(*program).stdout


def test_the_header_serves_c_and_cpp(project):
    calls = 'warplint_region_begin("a"); warplint_region_end(); return warplint_report(stdout) + 7;'
    project.write("a.c", f"#include <warplint.h>\nint main(void) {{ {calls} }}")
    project.write(
        "a.cc", f'#include <warplint.h>\nint main() {{ warplint::region b("b"); {calls} }}'
    )
    strict = "-Wall", "-Wextra", "-pedantic", "-Werror", "-no-pie", f"-I{sys.prefix}/include"
    for compiler in ("cc", "-std=c99", "a.c"), ("g++", "-std=c++11", "a.cc"):
        project.run(*compiler, *strict, "-ldl")
        assert "warplint run --" in project.run("./a.out", status=6).stdout
        assert "not started CUDA" in project.run("warplint", "run", "./a.out", status=7).stdout
