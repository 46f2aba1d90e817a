"""A real Jupyter kernel, with nbclient in the place of the browser."""

import html

import nbformat

TRAIN = """import framework, warplint
for _ in range(60):
    framework.launch(micros=4000)
    framework.item()
    framework.compute(0.002)
"""


def last_results(project, kernel, *cells, **variables):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(one) for one in cells])
    nbformat.write(notebook, project.folder / "a.ipynb")
    project.run(
        "jupyter", "execute", "--inplace", f"--kernel_name={kernel}", "a.ipynb", **variables
    )
    notebook = nbformat.read(project.folder / "a.ipynb", 4)
    return [
        cell.outputs[-1].data
        for cell in notebook.cells
        if cell.outputs and "data" in cell.outputs[-1]
    ]


def test_the_registered_kernel_returns_a_report(project):
    assert "Registered" in project.run("python", "-m", "warplint.jupyter").stdout
    cells = "import os; os.environ['LD_PRELOAD']", TRAIN, "warplint.report()"
    preloaded, report = last_results(project, "warplint", *cells, LD_PRELOAD="libm.so.6")
    assert "'libm.so.6:" in preloaded["text/plain"]
    assert "warning: hidden-sync: cuStreamSynchronize at In[2].py:4" in report["text/plain"]
    assert report["text/html"].startswith("<iframe")
    assert '"place":"In[2].py:4"' in html.unescape(report["text/html"])
    assert "framework.compute(0.002)" in html.unescape(report["text/html"])


def test_a_plain_kernel_says_how_to_get_that_one(project):
    (report,) = last_results(project, "python3", TRAIN, "warplint.report()")
    assert "-m warplint.jupyter" in report["text/plain"]
    assert "-m warplint.jupyter" in report["text/html"]


def test_a_bad_name_is_refused_in_one_line(project):
    done = project.run("python", "-m", "warplint.jupyter", "--name", "a/b", status=2)
    assert done.stderr.startswith("warplint: ") and done.stderr.count("\n") == 1
