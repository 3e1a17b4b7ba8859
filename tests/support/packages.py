"""A project that depends on a package `money`, whose second version renames its function. No index is needed."""

import io
import json
import os
import sys
import tarfile
import zipfile
from pathlib import Path

from support.repo import make_venv

MONEY = {1: "def cents(n):\n    return n * 100\n", 2: "def to_cents(n):\n    return n * 100\n"}
APP = "import money\n\n\ndef price():\n    return money.cents(2)\n"
TEST = """import unittest

from app import price


class Prices(unittest.TestCase):
    def test_it(self):
        self.assertEqual(price(), 200)
"""
WITH_UV = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def requirements(version):
    return f"--no-index\n--find-links wheels\nmoney=={version}\n"


def _wheel_files(version):
    info = f"money-{version}.dist-info"
    return {
        "money.py": MONEY[version],
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: money\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


def python_project(repo, monkeypatch, manifests=None):
    for version in MONEY:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
            for name, text in _wheel_files(version).items():
                wheel.writestr(name, text)
        repo.write({f"wheels/money-{version}-py3-none-any.whl": content.getvalue()})
    packages = make_venv(repo.root / ".venv", with_pytest=False).relative_to(repo.root)
    repo.write({packages / name: text for name, text in _wheel_files(1).items()})
    monkeypatch.delenv("SIGNOFF_PYTHON")
    files = {"app.py": APP, "tests/__init__.py": "", "tests/test_app.py": TEST, ".gitignore": ".venv\n"}
    return repo.commit(files | (manifests or {"requirements.txt": requirements(1)}))


def package_json(version):
    wanted = {"money": f"file:packs/money-{version}.tgz"}
    return json.dumps({"name": "app", "scripts": {"test": "node --test"}, "dependencies": wanted})


def npm_project(repo):
    for version, name in ((2, "toCents"), (1, "cents")):
        files = {
            "package.json": json.dumps({"name": "money", "version": f"{version}.0.0"}).encode(),
            "index.js": f"exports.{name} = (n) => n * 100;\n".encode(),
        }
        with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as pack:
            for path, text in files.items():
                (info := tarfile.TarInfo(f"package/{path}")).size = len(text)
                pack.addfile(info, io.BytesIO(text))
        repo.write({f"packs/money-{version}.tgz": content.getvalue()})
    test = 'require("node:test")("price", () => require("node:assert").equal(require("./app.js").price(), 200));\n'
    repo.write({f"node_modules/money/{path}": text for path, text in files.items()})
    app = {"app.js": 'exports.price = () => require("money").cents(2);\n', "app.test.js": test}
    return repo.commit(
        app | {"package.json": package_json(1), ".npmrc": "audit=false\n", ".gitignore": "node_modules\n"}
    )
