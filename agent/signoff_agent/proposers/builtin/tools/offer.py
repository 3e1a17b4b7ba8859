"""The tools as a model is offered them. A call to a tool that its tier does not list works all the same."""

from collections.abc import Collection
from functools import cache

from signoff_agent.models.protocol import Schema
from signoff_agent.proposers.builtin.tools.schemas import TOOLS

_TERSE = {
    "list_files": "List a folder's files.",
    "search": "Find the lines that match a regular expression.",
    "read_file": "Read a file, or its lines from start to end.",
    "edit_file": "Replace old, copied exactly from one place in the file, with new.",
    "write_file": "Create a file, or replace one that you have read.",
    "delete_file": "Delete a file.",
    "run_checks": "Run the checks. only: check names or test ids.",
    "run_command": "Run a program, with no shell. It may need approval.",
    "set_plan": (
        "Show your plan. proof: test ids or check names. kind: fix, feature, refactor, upgrade, flaky or question."
    ),
    "finish": "End the current step. After the last, the checks judge your work.",
    "report_no_change": "Claim that it is already fixed. reproduction: ids of passing tests that you wrote.",
    "ask_human": "Ask the person, if you cannot go on.",
}
_NOT_IN_TERSE = ("glob", "context", "replace_all")
_FULL = {
    "list_files": "List the files below a folder. glob keeps those that match, such as *.py or src/**/*.{ts,tsx}.",
    "search": (
        "Find lines by a Perl-style regular expression; start it with (?i) to ignore case. path is a folder or a "
        "file. glob keeps only matching files, such as *.py. context adds that many lines before and after each "
        "match."
    ),
    "read_file": (
        "Read a file, or its lines from start to end. Each line comes after its number and a tab, which are not part "
        "of the file. This tool, search and list_files also reach installed libraries: give the path from a "
        "traceback, or one such as requests/models.py or node_modules/vite/package.json."
    ),
    "edit_file": (
        "Replace old with new. Copy old exactly, without line numbers, and with enough around it to match one place. "
        "With replace_all, every match is replaced."
    ),
    "multi_edit": (
        "Make several edit_file edits, in one file or in many. They are made in order, each on the result of the one "
        "before. If one fails, none is made."
    ),
    "write_file": "Create a file, or replace all of one that you have read. Give its whole content.",
    "move_file": "Move or rename a file or a folder. to is its whole new path. Imports are yours to update.",
    "delete_file": "Delete a file. The person has to approve deleting one that you did not create.",
    "run_checks": (
        "Run the repository's checks on your work so far. This needs no approval and costs no attempt. only takes "
        "check names, test files or test ids such as tests/test_a.py::test_b, and is quicker than running everything."
    ),
    "run_command": (
        "Run one program with its arguments, with no shell. Files that it changes become part of your patch."
    ),
    "run_shell": (
        "Run a bash command line, with pipes, redirections and variables. Each call starts in a new shell, with no "
        "input, and is stopped after ten minutes. Files that it changes become part of your patch; anything else that "
        "it leaves is gone by the next call. `git diff` shows your patch."
    ),
    "set_plan": (
        "Show the person your plan, for work of several steps. A step's proof lists the test ids or check names that "
        "will pass once it is done. kind tells the gate which proof to ask for, if the task is not a bug: fix, "
        "feature, refactor, upgrade, flaky or question."
    ),
    "finish_step": "Say that the plan's current step is done, and have its proof run. This is optional.",
    "finish": (
        "Hand the whole task to the gate, however many steps the plan has. summary is your closing explanation, or, "
        "for a question, the whole answer."
    ),
    "report_no_change": (
        "Claim that the code already behaves as the task asks. reproduction: the ids of passing tests that do exactly "
        "what the task describes. Write one if there is none."
    ),
    "ask_human": "Stop and ask the person. Use it for a decision or a fact that you cannot get from the repository.",
}


@cache
def offered(*, is_terse: bool) -> list[Schema]:
    def function(name: str, description: str) -> Schema:
        schema = TOOLS[name].model_json_schema()
        parameters = _plain(schema, schema.get("$defs", {}), _NOT_IN_TERSE if is_terse else ())
        return {"name": name, "description": description, "parameters": parameters}

    return [{"type": "function", "function": function(*tool)} for tool in (_TERSE if is_terse else _FULL).items()]


def _plain(schema: Schema, definitions: Schema, left_out: Collection[str]) -> Schema:
    """Only the keywords that every provider takes, and no references."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions, left_out)
    plain: Schema = {"type": schema["type"]}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions, left_out)
    if "properties" in schema:
        kept = {name: inner for name, inner in schema["properties"].items() if name not in left_out}
        plain["properties"] = {name: _plain(inner, definitions, left_out) for name, inner in kept.items()}
    return plain | ({"required": schema["required"]} if "required" in schema else {})
