"""Findings and places as pytest shows them."""

import linecache
import os

from warplint._launch import FIRST_FOLDER
from warplint._reports import Json

_LONGEST_NAME = 100


def plain(text: str) -> str:
    """Names and paths are the program's own text, which must not steer a terminal."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def relative(path: str) -> str:
    return plain(path.removeprefix(os.path.join(FIRST_FOLDER, "")))


def library_name(path: str) -> str:
    return plain(os.path.basename(path))


def source(file: str | None, line: int | None) -> str:
    return plain(linecache.getline(file, line).strip()) if file and line else ""


def subject(finding: Json) -> str:
    """Its rule and kernel, without a place."""
    kernel = plain(finding.get("kernel", ""))
    kernel = kernel if len(kernel) <= _LONGEST_NAME else kernel[:_LONGEST_NAME] + "..."
    return ": ".join(filter(None, [finding["severity"], finding["rule"], kernel]))


def place(finding: Json) -> str:
    if finding.get("line"):
        return f"{relative(finding['file'])}:{finding['line']}"
    return relative(finding.get("site", {}).get("place", ""))


def describe(finding: Json) -> str:
    site = finding.get("site", {})
    if finding.get("line"):
        line = source(finding["file"], finding["line"])
    else:
        line = source(site.get("python_file"), site.get("python_line"))
    parts = [f"    {line}"] if line else []
    parts += [finding["message"], f"cost: {finding['cost']}", f"fix: {finding['fix']}"]
    for suspect in finding.get("suspects", []):
        parts.append(f"suspect: {suspect['kernel']} at {place({'site': suspect.get('site', {})})}")
    if share := finding.get("gain_share"):
        gain = f"up to {share:.0%} (modelled)" if finding.get("gain_is_bound") else f"{share:.0%}"
        parts.append(f"gain: {gain} of the time in which it happens")
    title = " at ".join(filter(None, [subject(finding), place(finding)]))
    return "\n  ".join([title, *map(plain, parts)])
