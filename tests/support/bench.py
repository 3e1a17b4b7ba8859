"""Tasks for the bench, and a scripted model that answers each task the same way in both arms."""

import json

import yaml

from signoff_agent.bench.results import Result
from support.repo import BUGGY, FIXED, TESTS
from support.server import done

HIDDEN = "from calc import add\n\n\ndef test_unseen():\n    assert add(-7, 3) == -4\n"


def task_file(folder, name, **changes):
    """The task's text is its name, so that the model's script can tell it from the others."""
    task = {
        "task": f"<{name}>",
        "files": {"calc.py": BUGGY, "test_calc.py": TESTS},
        "hidden": {"test_hidden.py": HIDDEN},
        "fix": {"calc.py": FIXED},
    }
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(task | changes))
    return folder / f"{name}.yaml"


def plays(server, scripts):
    """`scripts` go from words of a task to the model's turns. After the last, it says that it is done."""

    def turn(request):
        messages = request["messages"]
        script = next(turns for words, turns in scripts.items() if words in messages[1]["content"])
        said = sum(message["role"] == "assistant" for message in messages)
        return script[said] if said < len(script) else done()

    server.says(*[turn] * 500)


def outcomes(report):
    return {(row["task"], row["arm"]): row["outcome"] for row in report["results"]}


def result(task, arm, **changes):
    usual = {"model": "m", "run": "r", "status": "", "reason": "", "claimed": True, "attempts": 1, "seconds": 10}
    usual |= {"check_seconds": 36, "model_calls": 2, "input_tokens": 100, "output_tokens": 10, "cost_usd": 0.5}
    return Result(task=task, arm=arm, **usual | changes)


def json_lines(file, *rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file
