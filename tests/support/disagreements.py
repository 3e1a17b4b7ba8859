"""Two patches of one repository, and the gate that compares them."""

from signoff_checks.check_runner import Unobserved
from signoff_checks.execution.toolchains import find_python
from signoff_checks.project import Project
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout


class Rivals:
    def __init__(self, repo, first, second, checks=None, grants=(), cancel=lambda: False):
        project = Project(Checkout.around(repo.root))
        base, self.trees = capture(project.checkout, project.store).tree, []
        for files in (first, second):
            repo.write(files)
            self.trees.append(capture(project.checkout, project.store).tree)
            repo.git("checkout", "-q", ".")
            repo.git("clean", "-fdq")
        self.goal = project.goal(base, project.contract(base, None, checks or {}, repo.root), ".", (), ())
        self.gate = project.gate(self.goal, find_python(repo.root, ".", None), grants, (), Unobserved(), cancel)

    def compare(self, **options):
        return self.gate.disagreements(self.goal, *self.trees, **options)

    def choose(self, disagreement, side, tree=None):
        """The snapshot with the test, and the file that holds it."""
        tree = self.gate.with_test(self.goal, tree or self.trees[side], disagreement, side)
        return tree, self.gate.store.read(tree, disagreement.test_path).decode()


def simplest(comparison):
    """For each function, its first input with both results."""
    found = {}
    for each in comparison.disagreements:
        found.setdefault(each.function, (each.call, *(outcome.text for outcome in each.outcomes)))
    return found
