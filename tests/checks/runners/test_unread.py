"""What the gate cannot read never excuses a failure, and no check is half run in silence."""

import json
import shutil
import sys

import pytest

from support.basket import FIX, RED
from support.projects import PROJECTS, add_node_modules, require

pytestmark = pytest.mark.thorough


def test_mypy_runs_with_settings_that_need_a_cache(empty):
    empty.commit(RED | {"pyproject.toml": "[tool.mypy]\nnum_workers = 2\nfiles = ['basket.py']\n"})
    empty.write({"basket.py": f'{FIX}\n\nLIMIT: int = ""\n'})
    assert "Incompatible types" in empty.verify(env={"SIGNOFF_PYTHON": sys.executable}).reasons


def test_two_tests_of_one_name_are_told_apart_in_junit(empty):
    require(shutil.which("node"), "node")
    suite = """
        import assert from "node:assert";
        import { describe, it } from "node:test";
        import * as calc from "./calc.mjs";
        describe("div", () => it("works", () => assert.equal(calc.div(6, 3), 2)));
        describe("mul", () => it("works", () => assert.equal(calc.mul(2, 3), 6)));
        describe("add", () => it("adds", () => assert.equal(calc.add(2, 3), 5)));
    """
    source = "export const div = () => 0, mul = (a, b) => a * b, add = (a, b) => a - b;\n"
    run = "node --test --test-reporter=junit --test-reporter-destination=report.xml"
    empty.commit(
        {
            "calc.test.mjs": suite,
            "calc.mjs": source,
            "signoff.yaml": f"checks: {{t: {{run: {run}, junit: report.xml}}}}",
        }
    )
    result = empty.write({"calc.mjs": source.replace("a - b", "a + b").replace("a * b", "a")}).verify(
        "--target", "test::adds"
    )
    assert result.reasons.startswith("mul::test::works: passed before")


@pytest.mark.parametrize("status", ["disabled", "notrun"])
def test_a_junit_case_that_did_not_run_has_not_passed(empty, status):
    report = """<testsuite><testcase name="a"/><testcase name="b" STATUS</testcase></testsuite>"""
    contract = "checks: {t: {run: cp result.txt report.xml, junit: report.xml}}"
    empty.commit({"result.txt": report.replace("STATUS", "><failure/>"), "signoff.yaml": contract})
    result = empty.write({"result.txt": report.replace("STATUS", f'status="{status}">')}).verify()
    assert result["reasons"] == ["b: is skipped"]


def test_an_old_finding_of_the_first_linter_does_not_hide_the_second(empty):
    add_node_modules(empty.root)
    files = {
        "package.json": json.dumps({"scripts": {"lint": "eslint . && tsc"}}),
        "eslint.config.mjs": "export default [{ rules: { 'no-debugger': 'error' } }];\n",
        "tsconfig.json": '{"compilerOptions": {"noEmit": true, "types": []}, "files": ["a.ts"]}',
        "old.js": "debugger;\n",
        "a.ts": "export const a: number = 1;\n",
        ".gitignore": "node_modules/\n",
    }
    empty.commit(RED | files).write({"basket.py": FIX})
    assert empty.verify()["verdict"] == "verified"
    assert "a.ts:1: TS2322" in empty.write({"a.ts": "export const a: number = '';\n"}).verify().reasons


def test_old_formatting_neither_blocks_a_patch_nor_keeps_the_tests_from_running(empty):
    add_node_modules(empty.root)
    project = PROJECTS["node"]
    scripts = {"lint": "prettier -c src", "test": "npm run lint && node --test"}
    test = project.case("sum", "add(2, 3)", 5)
    files = {"package.json": json.dumps({"type": "module", "scripts": scripts}), ".gitignore": "node_modules/\n"}
    empty.commit(files | project.written("a - b", test) | {"src/old.js": "let  a"})
    assert empty.write(project.written("a + b", test)).verify()["proof"] == [project.id_of("sum")]
    assert empty.write({"src/new.js": "let  b"}).verify()["reasons"] == [
        "src/new.js: prettier would format it differently"
    ]


def test_the_first_of_several_commands_counts_as_in_ci(empty):
    contract = "checks:\n  both:\n    run: |\n      # don't skip this\n      grep -q ok state.txt\n      true\n"
    empty.commit(RED | {"signoff.yaml": contract, "state.txt": "ok"})
    assert empty.write({"basket.py": FIX, "state.txt": "no"}).verify()["reasons"] == [
        "both: passed before, now fails: exit code 1"
    ]


def test_a_command_that_never_ran_is_named(empty):
    empty.commit(RED | {"signoff.yaml": "checks: {both: {run: 'false && ruff check .'}}"}).write({"basket.py": FIX})
    (note,) = empty.verify("--known-failure", "both").findings("unread")
    assert note["message"] == "`ruff check .` never ran, because `false` failed before it"


def test_a_snapshot_is_not_written_but_fails_as_in_ci(empty):
    add_node_modules(empty.root)
    test = 'it("adds", () => expect(require("./calc").add(2, 3)).toBe(5));\n'
    files = {"package.json": json.dumps({"scripts": {"test": "jest"}}), ".gitignore": "node_modules/\n"}
    empty.commit(files | {"calc.js": "exports.add = (a, b) => a - b;\n", "calc.test.js": test})
    snapshot = 'it("looks right", () => expect(require("./calc").add(1, 1)).toMatchSnapshot());\n'
    result = empty.write({"calc.js": "exports.add = (a, b) => a + b;\n", "calc.test.js": test + snapshot}).verify()
    assert "New snapshot was not written" in result.reasons


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        ('rules: [{forbid: "\\bprint"}]', "single quotes"),
        ("forbidden_paths:\n- ops/prod/**, billing/**", "an item of its own"),
        ("allow_verified_noop: false", "belongs in the section `completion`"),
    ],
)
def test_a_rule_that_could_never_hold_is_refused_with_the_cause(empty, contract, words):
    result = empty.commit(RED | {".signoff.yaml": contract}).signoff("verify")
    assert (result.code, words in result.err) == (2, True), result.err


def test_a_pattern_that_matches_no_file_is_noted(empty):
    contract = "protected_paths: [biling/**]\nchecks: {env: {run: 'test $DEBUG = true', env: {DEBUG: true}}}"
    result = empty.commit(RED | {"signoff.yaml": contract}).write({"basket.py": FIX}).verify()
    assert (result["verdict"], result.findings("idle-pattern")[0]["message"]) == (
        "verified",
        "`biling/**` in the contract's protected_paths matches no file",
    )
