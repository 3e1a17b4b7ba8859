"""signoff.yaml: reading it, and what its keys do."""

import json
import socket

import pytest

from signoff_checks.contract.load import load_contract
from signoff_checks.errors import UsageError
from support import ROOT
from support.repo import FIXED

WHOLE = """task: checkout-142
allowed_paths: [src/checkout/**, tests/checkout/**]
protected_paths: [billing/**]
forbidden_paths: [infra/production/**]
checks:
  unit-tests: {run: pytest tests/unit, timeout_seconds: 300}
  checkout-e2e: {run: npm run test:e2e, layer: behavioral, artifacts: [test-results/**]}
required_checks: [typecheck, lint, unit-tests, build, checkout-e2e]
evidence: [test-results, browser-trace-on-failure, runtime-logs, final-diff]
limits: {max_repair_attempts: 3, max_runtime_minutes: 30, max_model_calls: 60, max_tool_calls: 150, max_cost_usd: 5}
completion: {allow_verified_noop: true, require_clean_verification_snapshot: true}
"""
APPLICATION = """
    import sys
    from http.server import BaseHTTPRequestHandler, HTTPServer
    from calc import add

    class Sums(BaseHTTPRequestHandler):
        def do_GET(self):
            if add(1, 1) != 2:
                print("ERROR the sums are off")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"total %d" % add(2, 3))

    HTTPServer(("127.0.0.1", int(sys.argv[1])), Sums).serve_forever()
"""


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + WHOLE.encode(),
        WHOLE.replace("\n", "  \r\n").encode(),
        WHOLE.encode("utf-16"),
        f"{WHOLE}rules:\n".encode(),
        WHOLE.replace("src/checkout/**", "src\\checkout\\**").encode(),
    ],
)
def test_a_contract_as_people_save_it(saved):
    contract = load_contract(saved, "signoff.yaml")
    assert contract == load_contract(WHOLE.encode(), "signoff.yaml")
    assert contract.checks["unit-tests"].timeout_seconds == 300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task: x\nalowed_paths: []", "2: unknown key `alowed_paths`. Did you mean `allowed_paths`?"),
        ("checks:\n  unit:\n    Run: pytest", "3: unknown key `Run`. Did you mean `run`?"),
        ("checks:\n  a: {run: x, ready: {prot: 1}}", "2: unknown key `prot`. Did you mean `port`?"),
        ("evidence:\n- final-diff\n- test-result", "3: `test-result` is not a value for evidence. Did you mean"),
        ("limits:\n  max_model_calls: 0", "2: limits.max_model_calls: Input should be greater than 0."),
        ("protected_paths: billing", "1: protected_paths must be a list, such as [a, b]."),
        ("checks:\n  unit: pytest", "2: checks.unit must be a mapping of keys, such as {run: ...}."),
        ("task: a\ntask: b", "2: `task` is given twice. Keep one."),
        ("rules:\n- forbid: '('", "2: rules.forbid: not a regular expression"),
        ("grants: [internet]", "1: grants: `internet` is not a grant"),
        ("checks:\n\tunit: x", "Indent with spaces, not tabs"),
        ("task: “Fix” it\nforbidden_paths: [“vendor/**”]", "2: “vendor/**” is in curly quotes"),
        ("rules:\n- forbid: ‘print’", "2: ‘print’ is in curly quotes"),
        ("task:\u00a0x\ngrants: []", "no-break space"),
        ("protected_paths: [**/x]", "Put a pattern that starts with * in quotes."),
        ("model: other", "1: unknown key `model`."),
    ],
)  # fmt: skip
def test_a_bad_contract_says_where_and_why(text, message):
    with pytest.raises(UsageError, match=r"^signoff\.yaml:\d") as caught:
        load_contract(text.encode(), "signoff.yaml")
    assert message in str(caught.value)


def test_the_published_schema_is_current(empty):
    published = ROOT / "docs/signoff.schema.json"
    assert json.loads(empty.signoff("init", "--schema").out) == json.loads(published.read_text())


@pytest.mark.thorough
def test_init_writes_what_it_finds_and_doctor_reads_it(repo):
    scripts = {"lint": "eslint .", "dev": "vite", "test:watch": "vitest", "test:e2e": "playwright test"}
    repo.commit({"package.json": json.dumps({"scripts": scripts})})
    assert repo.signoff("init").code == 0
    assert list(load_contract(repo.read("signoff.yaml").encode(), "").checks) == ["lint", "test:e2e", "pytest"]
    assert repo.signoff("init").code == 2
    doctor = repo.signoff("doctor")
    assert doctor.code == 1
    assert "npm run lint cannot run" in doctor.out
    assert "No model is set" in doctor.out
    assert repo.write({"package.json": None, "signoff.yaml": None}).signoff("doctor").code == 0


def test_a_change_here_requires_a_change_there(repo):
    repo.commit({"signoff.yaml": "rules:\n- {name: log, paths: [calc.py], requires: [CHANGES.md]}\n"})
    assert repo.write({"calc.py": FIXED}).verify()["reasons"] == [
        "calc.py: log: a change here requires a change in CHANGES.md"
    ]
    result = repo.write({"CHANGES.md": "Sums add."}).verify()
    assert result["verdict"] == "verified"
    assert {finding["code"] for finding in result["findings"] if finding["layer"] == "scope"} == {"new-file"}


def test_a_check_that_changes_its_snapshot(repo):
    repo.commit({"signoff.yaml": "checks:\n  messy: {run: echo >> test_calc.py}\n"}).write({"calc.py": FIXED})
    lenient = repo.verify()
    assert (lenient["verdict"], len(lenient.findings("dirty-snapshot"))) == ("verified", 1)
    strict = repo.read("signoff.yaml") + "completion: {require_clean_verification_snapshot: true}\n"
    repo.write({"../strict.yaml": strict})
    assert "changed test_calc.py in its snapshot" in repo.verify("--contract", "../strict.yaml").reasons


def test_missing_evidence_and_a_missing_required_check(repo):
    repo.commit({"signoff.yaml": "evidence: [test-results, final-diff, runtime-logs]\n"}).write({"calc.py": FIXED})
    result = repo.verify()
    assert (result["verdict"], len(result["reasons"])) == ("error", 1)
    assert "requires runtime-logs" in result.reasons
    assert "Did you mean `pytest`?" in repo.commit({"signoff.yaml": "required_checks: [pytests]\n"}).verify().err


def test_the_runtime_layer_starts_probes_scans_and_stops(repo, both_ways):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    contract = f"""
        evidence: [runtime-logs]
        checks:
          app:
            run: python app.py {port}
            ready: {{port: {port}}}
            probes: [{{url: "http://127.0.0.1:{port}/", contains: total 5}}]
    """
    repo.commit({"signoff.yaml": contract, "app.py": APPLICATION, "test_calc.py": None})
    assert repo.verify()["reasons"] == [
        f"app::GET http://127.0.0.1:{port}/: status 200, but without 'total 5'",
        "app::log has no errors: ERROR the sums are off",
    ]
    result = repo.write({"calc.py": FIXED}).verify()
    assert (result["verdict"], result.check("app")["layer"]) == ("verified", "runtime")
    assert "exited with code 1 before it was ready" in repo.write({"calc.py": "import nothing\n"}).verify().reasons
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
