"""GitHub's and GitLab's REST APIs on loopback, over a bare repository, written from their documentation."""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN = "only-the-forge-knows"
_PROJECT = {"github": "/api/v3/repos/team/calc/", "gitlab": "/api/v4/projects/team%2Fcalc/"}
_BRANCH = {"github": r"branches/(.+)", "gitlab": r"repository/branches/([^/]+)"}
_PULLS = {"github": "pulls", "gitlab": "merge_requests"}


class Api(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        forge, address = self.server, urlsplit(self.path)
        sent = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        path = address.path.removeprefix(_PROJECT[forge.kind])
        fault = forge.faults.pop(0) if forge.faults and self.command == "POST" else None
        forge.heard.append(self.path)
        if self.headers["authorization"] != f"Bearer {TOKEN}":
            status, reply = 401, {"message": f"Bad credentials: {self.headers['authorization']}"}
        elif isinstance(fault, tuple):
            status, reply = fault
        elif (branch := re.fullmatch(_BRANCH[forge.kind], path)) and forge.tip(unquote(branch[1])):
            status, reply = 200, {"name": unquote(branch[1])}
        elif path != _PULLS[forge.kind]:
            status, reply = 404, {"message": "Not Found"}
        elif self.command == "GET":
            status, reply = 200, forge.listed(dict(parse_qsl(address.query)))
        else:
            status, reply = forge.create(sent)
        if fault != "hangs up":
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    do_POST = do_GET


class ForgeServer(ThreadingHTTPServer):
    """`faults` befall the next POSTs: a status with its reply, or "hangs up" once the work is done."""

    def __init__(self, kind, bare):
        super().__init__(("127.0.0.1", 0), Api)
        self.kind, self.bare, self.url = kind, bare, f"http://127.0.0.1:{self.server_port}"
        self.pulls, self.faults, self.heard = [], [], []
        subprocess.run(["git", "init", "-q", "--bare", bare], check=True)
        api_url = self.url + "/".join(_PROJECT[kind].split("/")[:3])
        settings = f'[forges."127.0.0.1"]\nkind = "{kind}"\napi_url = "{api_url}"\ntoken_env = "FORGE_TOKEN"\n'
        Path(os.environ["SIGNOFF_CONFIG"]).write_text(settings)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def hosts(self, repo):
        repo.git("config", "remote.origin.url", f"{self.url}/team/calc.git")
        repo.git("config", "remote.origin.pushurl", str(self.bare))
        repo.git("push", "-q", "origin", "HEAD")

    def git(self, *args):
        return subprocess.run(["git", "-C", self.bare, *args], capture_output=True, text=True).stdout.strip()

    def tip(self, branch):
        return self.git("rev-parse", "--verify", "-q", f"refs/heads/{branch}")

    def listed(self, query):
        if self.kind == "github":  # it lists only open ones unless asked, and ignores a head without its owner
            branch, state = query.get("head", "").partition("team:")[2], query.get("state", "open")
        else:
            branch, state = query.get("source_branch"), query.get("state", "all")
        found = (pull for pull in self.pulls if state in ("all", pull["state"]))
        return [self._shown(pull) for pull in found if not branch or branch == pull["branch"]]

    def create(self, sent):
        if self.kind == "github":
            branch, base, text, draft = sent["head"], sent["base"], sent.get("body"), sent.get("draft", False)
        else:
            branch, base, text = sent["source_branch"], sent["target_branch"], sent.get("description")
            draft = sent["title"].startswith(("Draft:", "[Draft]", "(Draft)"))
        if not (self.tip(branch) and self.tip(base)) or len(text) > 65_536:
            return 422, {"message": "Validation Failed", "errors": [{"field": "head", "code": "invalid"}]}
        if any((pull["branch"], pull["state"]) == (branch, "open") for pull in self.pulls):
            return (422 if self.kind == "github" else 409), {"message": ["One exists for this branch already"]}
        pull = {"branch": branch, "base": base, "title": sent["title"], "text": text, "draft": draft, "state": "open"}
        self.pulls.append(pull | {"url": f"{self.url}/team/calc/{len(self.pulls) + 1}"})
        return 201, self._shown(self.pulls[-1])

    def _shown(self, pull):
        tip = self.tip(pull["branch"])
        if self.kind == "github":
            return {"html_url": pull["url"], "head": {"sha": tip}, "body": pull["text"], "draft": pull["draft"]}
        return {"web_url": pull["url"], "sha": tip, "description": pull["text"], "draft": pull["draft"]}
