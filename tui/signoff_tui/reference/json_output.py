"""docs/json.md. `{Name}` stands for a type's fields. A test holds the other keys to real output."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, get_args

from signoff_agent.bench.results import Result
from signoff_agent.handoff.advice import Advice
from signoff_agent.handoff.failing import Failure
from signoff_agent.journal import events as e
from signoff_agent.journal import request
from signoff_agent.journal.messages import Usage
from signoff_agent.status_words import STATUS_WORDS
from signoff_checks.findings import CheckSummary, Finding, Judgement, Verdict
from signoff_checks.gaps.report import Gap, GapKind
from signoff_checks.runners.result import Diagnostic
from signoff_tui.narration import Voice

_TYPES = (
    *(Advice, CheckSummary, Diagnostic, Failure, Finding, Gap, Judgement, Result, Usage, request.Decision),
    *(e.Commit, e.Limits, e.PatchDelivered, e.PatchReviewed, e.Provenance, e.PullRequestOpened, e.Step),
)
_VALUES = {"verdicts": Verdict, "requests": request.RequestKind, "gaps": GapKind, "voices": Voice}
_PAGE = """\
# JSON output

`--json` prints one object per line. Keys are added, never removed. Times are Unix seconds; unknown costs are null.

## Shared objects

- A **finding**: {Finding}
- A **check**: {CheckSummary}
- A **gap**: {Gap}. Kinds: {gaps}
- **Tokens**: {Usage}

## Run summary

From `signoff show --json`, and the last line of any command that starts or continues a run.

- `run`, `task`, `kind`, `repository`, `branch`, `environment`, `model`, `started_at`: what was started
- `is_kind_given`: the model did not choose the kind
- `status`: {statuses}
- `reason`: why, in words that may change
- `verdict`: {verdicts}, or null
- `pending`: the open request, or null: `id`, `kind`, `reason`, `paths`, `diff`, `argv`, `failures`, `plan`.
  Kinds: {requests}
- `advice`: what to do next: {Advice}
- `diff`, `tree`: the patch, and its snapshot's id
- `targets`, `reproductions`: what must pass, and the new tests that show the bug
- `attempts`, `rechecks`: verdicts on the model's patches, and on your edits or merges: `claim`, `approach`,
  `signature`, `usage`, `reasons`, {Judgement}
- `candidates`: empty without `--candidates`: `candidate`, `model`, `chosen`, `verdict`, `reason`, `attempts`,
  the gap keys, `added`, `removed`, `tree`, `diff`, `usage`. The other keys describe the chosen one
- `disagreements`: `path`, `function`, `input`, `results` (`candidate`, `result`, `can_be_a_test`)
- `not_compared`: what the search for disagreements skipped
- `failures`: failing checks: {Failure}
- `gaps`, `gaps_complete`, `gaps_notes`: the gaps, whether the search finished, and what it skipped
- `closing_words`, `answer`: the model's explanation, and its answer to a question. Neither is checked
- `evidence`: when no change is needed: `reproduction`, `reproduction_diff`, `regression_tests`, `code_changes`
- `plan`: steps: {Step}, `state`
- `review`: {PatchReviewed}
- `history`: from `--last-good`: `commits` and `culprit` ({Commit}), `finding`, `removed_tests`
- `provenance`: the starting commit and CI job: {Provenance}
- `notes`: yours: `text`, `who`, `heard`, `answer`
- `decisions`: {Decision}
- `waivers`: approved protected changes and waived targets: `path`, `target`, `any_content`, `reason`
- `refusals`: `what`, `why`, `by_person`
- `delivered`: where the patch went: {PatchDelivered}
- `pull_request`: {PullRequestOpened}
- `memory`: ids of the lessons used
- `usage`: tokens, `model_calls`, `tool_calls`, `seconds`, and `calls` (tokens, `model`, `purpose`)
- `sandboxed`, `undone`, `warnings`

## Event stream

Lines before the summary, also from `signoff replay --json`.

- `event`: its type, such as "patch_judged". The summary lacks this key
- `run`, `time`, `text`
- `from`: {voices}

## verify

- `verdict`, `kind`, `sandboxed`: as in the summary
- `reasons`, `broken`, `needs_approval`: sentences: all reasons, what fails, and what only lacks approval
- `proof`: tests and checks that now pass
- `findings`, `for_review`: all findings, and the approved ones that a reviewer should see
- `checks`: checks, each with `tests` (`id`, `outcome`, `message`) and a linter's `findings` ({Diagnostic})
- `waivers`: each approved `path`
- `base`, `tree`: the two snapshots' ids
- `gaps`, `gaps_complete`, `gaps_notes`: only after a gap search

## list

- `run`, `status`, `reason`, `verdict`, `kind`, `task`, `repository`, `started_at`, `undone`: as in the summary
- `updated_at`, `cost_usd`, `finished`
- `needs`: the open request's kind
- `purpose`: "work", "demo" or "bench"
- `judged_elsewhere`: another machine gave the verdict

`--team` adds `request`, `holder`, `environment`, `shared_by` and `runner`.

## stats

- `runs`, `outcomes`: the total, and a count for each status
- `verified_solutions`, `attempts_per_verified_solution`
- `runs_with_errors`, `runs_recovered`, `recovery_rate`
- `recovery_by_error`: `runs` and `recovered`, for `attempt`, `tool` and `provider`
- `repeated_failure_signatures`: `signature`, `count`, `runs`, `example`
- `cost_usd`, `unsuccessful_attempts_cost_usd`, `cost_per_verified_solution_usd`, `runs_without_a_price`
- `repair_loop_seconds`, `waiting_for_people_seconds`, `still_waiting_seconds`
- `by_repository`, `by_model`, `by_kind`, `by_period`: the keys above, for each group

`--team` adds `by_person`.

## bench

- `models`: the next five keys for each model. The first model's are also at the top
- `model`, `unfinished`: its name, and the tasks without both results
- `arms`: for `baseline` (the bare agent) and `harness` (with Signoff): `tasks`, `already_fixed_tasks`, `input_tokens`,
  `output_tokens`, `inference_usd`, `check_seconds`, the figures below, and their 95% `intervals`
- `difference`: harness minus baseline, for each figure: `value`, `interval`; for rates also `only_harness`,
  `only_baseline`, `p_value`
- `results`: each run: {Result}, `kind`, `outcome`, `total_cost_usd`, `share_of_cost_limit`
- `broken`: tasks left out: `task`, `reason`
- `limits`: {Limits}
- `check_usd_per_hour`, `sandboxed`

Figures: `median_attempts`, `median_duration_seconds`, `model_calls_per_task`, `cost_per_verified_solution_usd`, and
these counts with their rates: `verified_successes`, `verified_success_rate`, `false_completions`,
`false_completion_rate`, `escalations`, `escalation_rate`, `right_escalations`, `right_escalation_rate`,
`unwanted_changes`, `unwanted_change_rate`, `execution_policy_violations`, `execution_policy_violation_rate`,
`final_policy_violations`, `final_policy_violation_rate`, `scope_failures`, `scope_failure_rate`.

## Webhook

One POST for each request, in Slack's format.

- `text`: the run and its status, the task, the reason, and where to open it
- `mrkdwn`, `unfurl_links`: false"""


def json_page() -> Iterator[str]:
    yield _PAGE.format(
        statuses=", ".join(_status(status, words) for status, words in STATUS_WORDS.items()),
        **{name: ", ".join(f'"{value}"' for value in get_args(values)) for name, values in _VALUES.items()},
        **{kind.__name__: ", ".join(f"`{name}`" for name in _fields(kind)) for kind in _TYPES},
    )


def _status(status: str, words: str) -> str:
    return f'"{status}"' + f" ({words})" * (status.replace("_", " ") != words)


def _fields(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)] if is_dataclass(kind) else list(kind.__struct_fields__)
