import html
import json
import re

import pytest
import warplint

NAME = "</iframe><script>\"'&\x1b[31m"


def test_without_the_shim_a_region_does_nothing_and_a_report_gives_the_remedy():
    def function():
        with warplint.region("inner"):
            return 3

    assert warplint.region("outer")(function) is function
    assert function() == 3
    report = warplint.report()
    assert "nothing was checked" in report and "warplint run -- python" in repr(report)
    assert report.findings == []


def test_a_region_refuses_what_it_could_not_time():
    with pytest.raises(TypeError, match="needs a name"):
        warplint.region(print)
    with pytest.raises(TypeError, match="generator"):
        warplint.region("batches")(lambda: (yield))


def test_a_report_has_the_warnings_so_far_and_the_program_goes_on(project):
    out = project.lint(
        "import json, train\n"
        "first = warplint.report()\n"
        "framework.launch('later', block=8)\n"
        "print(json.dumps([first, first.findings, warplint.report().findings]))"
    )
    text, first, second = json.loads(out)
    assert re.search(f"warning: hidden-sync.*{project.place('train.py', 'the fault')}", text)
    assert "60 launches" in text and "forward" in text and "incomplete" not in text
    assert "later" not in [one.get("kernel") for one in first]
    assert ("later", "warning") in [(one.get("kernel"), one["severity"]) for one in second]


def test_a_region_ends_with_an_exception_and_its_name_stays_text(project):
    out = project.lint(
        "import contextlib, json\n"
        "@warplint.region('failed')\n"
        "def fail(): raise KeyError\n"
        f"with warplint.region({NAME!r}):\n"
        "    with contextlib.suppress(KeyError): fail()\n"
        "    framework.launch(block=8)\n"
        "report = warplint.report()\n"
        "print(json.dumps([report, report._repr_html_(), report.findings[0]['site']['range']]))"
    )
    text, frame, name = json.loads(out)
    assert name == NAME
    assert "\x1b" not in text
    page = re.fullmatch('<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', frame)[1]
    assert "sub-warp-block" in page and NAME not in html.unescape(page)


def test_a_report_says_why_it_has_nothing(project):
    assert "not started CUDA" in project.lint("print(warplint.report())")
    assert "switched off" in project.lint("import train; print(warplint.report())", WARPLINT="0")


def test_cuda_out_of_sight_comes_with_the_remedy(project):
    out = project.lint(
        "import ctypes, os\n"
        "ctypes.CDLL('libsites.so', os.RTLD_DEEPBIND).start()\n"
        "print(warplint.report())"
    )
    assert "out of warplint's sight" in out and "without dlmopen or RTLD_DEEPBIND" in out


def test_a_forked_child_reports_on_itself(project):
    out = project.lint(
        "import os\n"
        "framework.launch(block=8)\n"
        "if not os.fork():\n"
        "    print(warplint.report(), flush=True)\n"
        "    os._exit(0)\n"
        "os.wait()"
    )
    assert out == "warplint: this process has not started CUDA yet\n"


def test_a_report_is_not_cut_to_a_screen(project):
    out = project.lint(
        "for number in range(9):\n"
        "    with warplint.region(f'part{number}'):\n"
        "        framework.launch(f'kernel{number}', 20000, block=8)\n"
        "        framework.synchronize()\n"
        "print(warplint.report())"
    )
    regions = out.partition("\nRegions\n")[2]
    assert all(f"part{number}" in regions for number in range(9)), out
