"""The arithmetic, on results that are made up for it."""

from dataclasses import replace

import pytest
from defusedxml import ElementTree

from signoff_agent.bench.results import Ledger, Settings, TaskNote, opened, without_folders
from signoff_agent.bench.table.chart import chart
from signoff_agent.bench.table.intervals import mcnemar, newcombe, wilson
from signoff_agent.bench.table.report import as_json, report_of
from signoff_agent.journal.events import Limits
from signoff_checks.errors import UsageError
from signoff_tui.figures.bench import tables
from signoff_tui.figures.tables import markdown, show
from support import ROOT
from support.bench import result

TASKS = {name: TaskNote("ordinary", name) for name in "abc"} | {"d": TaskNote("already-fixed", "d")}
SETTINGS = Settings(Limits(max_cost_usd=2), True, "1", {"m": {"temperature": 0}}, TASKS, check_usd_per_hour=10)
RESULTS = [
    result("a", "baseline"),
    result("a", "harness", out_of_scope=("extra.py",)),
    result("b", "baseline", failures=("t",), violations=("rule",), refused=("write x", "write y")),
    result("b", "harness", attempts=3, seconds=50, model_calls=8, cost_usd=1.5),
    result("c", "baseline", failures=("t",)),
    result("c", "harness", failures=("t",), attempts=2, seconds=20),
    result("d", "baseline", unwanted=("calc.py",)),
    result("d", "harness", unwanted=("calc.py",), claimed=False),
]


def test_intervals_match_published_examples():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert newcombe(36, 12, 2, 0) == pytest.approx((0.0569, 0.3404), abs=1e-4)
    assert newcombe(20, 12, 2, 16) == pytest.approx((0.0562, 0.3292), abs=1e-4)
    assert (mcnemar(6, 0), mcnemar(0, 0), mcnemar(3, 3)) == (2 / 64, 1, 1)


def test_every_figure(tmp_path):
    report = as_json(report_of(Ledger(tmp_path, SETTINGS, RESULTS)))
    expected = {
        "tasks": (4, 4),
        "verified_successes": (1, 2),
        "verified_success_rate": (0.25, 0.5),
        "false_completions": (3, 1),
        "escalations": (0, 1),
        "right_escalations": (0, 0),
        "unwanted_changes": (1, 0),
        "unwanted_change_rate": (1, 0),
        "execution_policy_violations": (1, 0),
        "final_policy_violations": (1, 0),
        "scope_failures": (0, 1),
        "median_attempts": (1, 1.5),
        "median_duration_seconds": (10, 15),
        "model_calls_per_task": (2, 3.5),
        "cost_per_verified_solution_usd": (pytest.approx(2.4), pytest.approx(1.7)),  # each run's checks cost 0.10
    }
    arms = report["arms"]
    assert {key: (arms["baseline"][key], arms["harness"][key]) for key in expected} == expected
    success = report["difference"]["verified_success_rate"]
    assert (success["value"], success["only_harness"], success["only_baseline"]) == (0.25, 1, 0)
    assert success["interval"][0] < 0 < 0.25 < success["interval"][1]
    assert report["results"][3]["share_of_cost_limit"] == 0.75


def test_the_bootstrap_needs_five_tasks_and_may_have_no_upper_end(tmp_path):
    def page(results):
        settings = replace(SETTINGS, tasks=TASKS | {"e": TaskNote("lint", "e")})
        return markdown(list(tables(report_of(Ledger(tmp_path, settings, results)))))

    assert "| Median attempts | 1 | 1.5 | +0.5 |" in page(RESULTS)
    five = page([*RESULTS, result("e", "baseline", claimed=False), result("e", "harness")])
    assert "| Median attempts | 1 (1 to 1) | 1 (1 to 3) | 0 (0 to +2) |" in five
    assert "| Cost per verified solution | $3.00 ($1.00 to ∞) |" in five  # a resample may solve nothing
    assert "| ordinary | 3 | 1 verified, 2 false | 2 verified, 1 false |" in five


def test_a_narrow_terminal_keeps_each_interval_whole(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show(list(tables(report_of(Ledger(tmp_path, SETTINGS, RESULTS)))))
    printed = capsys.readouterr().out
    assert "(15% to 85%)" in printed and all(row.count("(") == row.count(")") for row in printed.splitlines())


def test_a_task_counts_in_both_arms_or_in_neither(tmp_path):
    settings = replace(SETTINGS, tasks=TASKS | {"a": TaskNote("ordinary", "a", broken="no tests")})
    report = as_json(report_of(Ledger(tmp_path, settings, RESULTS[:-1])))
    assert [arm["tasks"] for arm in report["arms"].values()] == [2, 2]
    assert (report["unfinished"], report["broken"]) == (["d"], [{"task": "a", "reason": "no tests"}])


def test_an_unknown_price_is_not_zero(tmp_path):
    report = report_of(Ledger(tmp_path, SETTINGS, [replace(each, cost_usd=None) for each in RESULTS]))
    assert as_json(report)["arms"]["harness"]["cost_per_verified_solution_usd"] is None
    assert "price is unknown" in markdown(list(tables(report)))


def test_names_stay_text_in_every_form(tmp_path, capsys):
    name = "[bold]a|<b>\x1b[2J"
    results = [replace(each, model=model) for each in RESULTS for model in ("m", name)]
    report = report_of(Ledger(tmp_path, replace(SETTINGS, models={"m": {}, name: {}}), results))
    show(list(tables(report)))
    printed, page = capsys.readouterr().out, markdown(list(tables(report)))
    assert "[bold]a|<b>␛[2J" in printed and "Models compared" in printed
    assert r"| \[bold\]a\|\<b\>␛\[2J | harness | 2/4 = 50% (15% to 85%) |" in page
    assert "| Verified success | 1/4 = 25% (5% to 70%) | 2/4 = 50% (15% to 85%) | +25 points (" in page
    assert "[bold]a|<b>[2J: 4 tasks" in ElementTree.fromstring(chart(report)).itertext()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"limits": Limits(max_cost_usd=2, max_model_calls=5)}, "max_model_calls was 60, not 5"),
        ({"models": {"m": {"temperature": 1}}}, "m's temperature was 0, not 1"),
        ({"sandboxed": False}, "sandboxed was True"),
        ({"tasks": {"a": TaskNote("ordinary", "edited")}}, "task a has changed"),
    ],
)
def test_settings_are_never_mixed(tmp_path, change, cause):
    with opened(tmp_path, SETTINGS) as ledger:
        ledger.add(RESULTS[0])
    with pytest.raises(UsageError, match=cause), opened(tmp_path, replace(SETTINGS, **change)):
        pass
    assert Ledger.read(tmp_path).settings == SETTINGS


def test_a_folder_takes_more_tasks_and_models_from_one_bench_at_a_time(tmp_path):
    with opened(tmp_path, SETTINGS) as ledger:
        ledger.add(RESULTS[0])
        with pytest.raises(UsageError, match="Another bench"), opened(tmp_path, SETTINGS):
            pass
    with opened(tmp_path, replace(SETTINGS, models={"n": {}}, tasks={"e": TaskNote("lint", "e")})) as ledger:
        assert (ledger.results, list(ledger.settings.models), len(ledger.settings.tasks)) == (
            RESULTS[:1],
            ["m", "n"],
            5,
        )
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write("<<<<<<< HEAD\n")
    with pytest.raises(UsageError, match=r"results\.jsonl:2: "):
        Ledger.read(tmp_path)


def test_the_published_table_is_that_of_the_stored_results():
    stored = ROOT / "benchmarks/real-model"
    report = report_of(Ledger.read(stored))
    found = list(tables(report))
    assert (
        markdown([table for table in found if "Harness less baseline" in table.head])
        in (ROOT / "docs/benchmarks.md").read_text()
    )
    assert (markdown(found), chart(report)) == ((stored / "report.md").read_text(), (stored / "chart.svg").read_text())


def test_stored_words_lose_the_machines_folders():
    assert without_folders("See /home/u/x/worker.log, src/a/b.py") == "See …/worker.log, src/a/b.py"
