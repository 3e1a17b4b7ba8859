"""`signoff init`: write a contract from what is found."""

import json
from argparse import Namespace
from pathlib import Path

import yaml

from signoff_checks.contract.schema import Contract
from signoff_checks.errors import UsageError
from signoff_checks.paths import CONTRACTS
from signoff_checks.project import Project
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout

_HEAD = "# What a patch has to pass here. Every key is optional; `signoff init --schema` describes them all.\n"
_TAIL = """
# required_checks: []            # must pass in full, even if they failed before
# allowed_paths: [src/**]        # a change elsewhere needs approval
# protected_paths: [billing/**]  # a change here needs approval
# forbidden_paths: [infra/**]    # a change here is refused
# grants: [network, dotenv]      # what the checks need from outside the sandbox
"""


def main(arguments: Namespace) -> int:
    if arguments.schema:
        print(json.dumps(Contract.model_json_schema(), indent=2))
        return 0
    project = Project(Checkout.around(Path.cwd()))
    for name in CONTRACTS:
        if (project.root / name).exists():
            raise UsageError(f"{project.root / name} exists already. Edit it, or remove it first.")
    tree = capture(project.checkout, project.store).tree
    goal = project.goal(tree, Contract(), project.folder(tree, Path.cwd()), (), ())
    # A linter that the repository does not configure stays discovered, and so advisory while it is dirty.
    checks = {c.name: c.spec.model_dump(mode="json", exclude_defaults=True) for c in goal.checks if c.configured}
    file = project.root / CONTRACTS[0]
    file.write_text(_HEAD + yaml.safe_dump({"checks": checks}, sort_keys=False, allow_unicode=True) + _TAIL, "utf-8")
    print(
        f"Wrote {file} with the checks {', '.join(checks)}. Commit it: `signoff verify` reads it from the base commit."
    )
    return 0
