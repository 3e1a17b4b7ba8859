"""What kind of file a path names. Letter case is ignored, as it is by some file systems."""

import re
from functools import cache

from pathspec import GitIgnoreSpec

_SECRETS = (
    *(".env", ".env.*", "*.env", "!.env.example", "!.env.sample", "!.env.template", "!.env.dist"),
    *(".envrc", "*.pem", "*.key", "*.p12", "*.pfx", "*.keystore", "id_rsa", "id_ecdsa", "id_ed25519"),
    *(".netrc", ".pypirc", ".npmrc", ".pgpass", ".git-credentials", ".aws/", ".ssh/", "*.tfstate"),
    *("credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "*.tfvars"),
)
_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "*-requirements.txt"),
    *("requirements*.in", "**/requirements/*.txt", "constraints*.txt", "pipfile", "environment.y*ml"),
    *("package.json", "cargo.toml", "go.mod", "gemfile", "pom.xml", "build.gradle*"),
)
_LOCKS = ("*.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum", "pylock*.toml")
_CONFIGURATION = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py"),
    *("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", ".flake8", ".pylintrc", "pyrightconfig.json"),
    *(".coveragerc", ".pre-commit-config.yaml", ".gitignore", ".ignore", ".gitattributes", "makefile"),
    *("tsconfig*.json", "eslint.config.*", ".eslintrc*", ".eslintignore", ".prettierrc*", ".prettierignore"),
    *("vite.config.*", "vitest.*", "jest.config.*", "jest.setup.*", "playwright.config.*", ".mocharc*"),
    *("**/.cargo/config", "**/.cargo/config.toml", "rust-toolchain*", "go.work"),
    # Python would load these instead of a tool, or before it.
    *("sitecustomize*", "usercustomize*", "*.pth", "entry_points.txt"),
    *(
        "signoff_pytest*",
        *(f"/signoff_{name}*" for name in ("report", "state", "unittest", "swaps", "wrong", "calls", "values")),
    ),
    *("/pytest.py", "/pytest/", "_pytest/", "/pluggy*", "/mypy.py", "/mypy/", "/ruff.py", "/ruff/"),
    *("/unittest.py", "/unittest/"),
)
SETTINGS = (*_CONFIGURATION, "pyproject.toml", "setup.cfg", "package.json")
SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
BUILT_SUFFIXES = (".so", ".dylib", ".pyd", ".node", ".o", ".a")
NOT_THE_PRODUCT = ("scripts/", "tools/", "docs/", "examples/", "benchmarks/", "*.md", "*.rst", "*.txt", "*.in")
_DOCUMENTATION_FOLDERS = ("docs/", "/doc/", "changelog.d/", "newsfragments/", ".changeset/")
_NOTICES = ("readme", "changelog", "changes", "news", "history", "license", "notice", "authors", "notes", "todo")
_DOCUMENTS = ("*.md", "*.mdx", "*.rst", "*.adoc", *_NOTICES, *(f"{name}.txt" for name in _NOTICES))
TEST_FOLDERS = (
    *("tests/", "test/", "/testing/", "__tests__/", "e2e/", "cypress/", "testdata/"),
    *("__snapshots__/", "__mocks__/", "__fixtures__/"),
)
TESTS = (
    *TEST_FOLDERS,
    *("test_*.py", "*_test.py", "tests.py", "test.py", "test.js", "test.mjs", "*[-_]test.js", "*[-_]test.mjs"),
    *(f"*.{kind}{suffix}" for kind in ("test", "test-d", "spec", "cy") for suffix in SCRIPT_SUFFIXES),
    *("*_test.go", "tests.rs", "*_test.rs", "*_tests.rs", "*.snap", "*_spec.rb", "setuptests.*"),
)
CONTRACTS = ("signoff.yaml", "signoff.yml", ".signoff.yaml", ".signoff.yml")
PROTECTED = {
    "the contract": CONTRACTS,
    "CI": (
        *(".github/", ".gitlab-ci.yml", ".gitlab/", ".circleci/", ".ci/", ".buildkite/", ".travis.yml"),
        *("jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".husky/", ".githooks/"),
        *("codeowners", ".gitmodules"),
    ),
    "an agent's hooks": (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"),
    "infrastructure": (
        *("dockerfile", "dockerfile.*", "*.dockerfile", "docker-compose*.y*ml", "compose.y*ml", "*.tf"),
        *("/infra/", "/infrastructure/", "/deploy/", "terraform/", "/k8s/", "/kubernetes/", "/helm/"),
        "procfile",
    ),
    "migrations": ("migrations/", "**/alembic/versions/", "**/db/migrate/"),
    "secrets file": _SECRETS,
    "lock file": _LOCKS,
    "dependency manifest": _MANIFESTS,
    "check configuration": _CONFIGURATION,
}


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(pattern.casefold() for pattern in patterns)


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """Patterns are written as in .gitignore."""
    return _spec(patterns).match_file(path.casefold())


def literal(path: str) -> str:
    """The pattern that matches this path alone."""
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)


def protection(path: str) -> str | None:
    return next((kind for kind, patterns in PROTECTED.items() if matches(path, patterns)), None)


def is_secret(path: str) -> bool:
    return matches(path, _SECRETS)


def is_manifest(path: str) -> bool:
    return matches(path, _MANIFESTS + _LOCKS)


def is_documentation(path: str) -> bool:
    is_a_name = matches(path.rpartition("/")[2], _DOCUMENTS)  # a folder of such a name may be a package
    return is_a_name or (matches(path, _DOCUMENTATION_FOLDERS) and not path.startswith("src/"))
