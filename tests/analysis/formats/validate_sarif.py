"""Checks files against the schema of SARIF, and against what GitHub asks beyond it: SCHEMA FILE..."""

import json
import re
import sys
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import jsonschema

LINK = re.compile(r"(?<!\\)\]\(([^)]*)\)")


def check_result(result, rules):
    assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["partialFingerprints"]["primaryLocationLineHash"]
    related = result.get("relatedLocations", [])
    for location in [result["locations"][0], *related]:
        path = location["physicalLocation"]["artifactLocation"]["uri"].removeprefix("file://")
        assert path and quote(unquote_to_bytes(path)) == path, path
    for words in result["message"].values():
        assert LINK.findall(words) == [str(location["id"]) for location in related], words
        assert not re.search("[{}]", re.sub("{{|}}", "", words)), words
    assert not re.search("[<>*_`]", re.sub(r"\\.", "", result["message"]["markdown"]))


def check_run(run):
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1000, rule["id"]
        assert 0 < len(rule["fullDescription"]["text"]) <= 1000, rule["id"]
        assert "How to fix it" in rule["help"]["text"]
        assert rule["help"]["markdown"].startswith(f"# {rule['id']}\n")
    for result in run["results"]:
        check_result(result, rules)
    prints = [result["partialFingerprints"]["warplint/v1"] for result in run["results"]]
    assert len(set(prints)) == len(prints)
    return len(prints)


def main():
    schema = json.loads(Path(sys.argv[1]).read_text())
    validator = jsonschema.validators.validator_for(schema)(schema)
    for path in sys.argv[2:]:
        log = json.loads(Path(path).read_text())
        validator.validate(log)
        print(path, check_run(log["runs"][0]))


if __name__ == "__main__":
    main()
