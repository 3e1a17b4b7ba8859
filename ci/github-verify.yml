# Signoff's gate as a pull-request check, on any agent's or person's patch. It needs no model and no secret.
# Copy this into .github/workflows/. Variables: SIGNOFF_GIT_URL, and optionally SIGNOFF_SANDBOX.
name: Verify
on: pull_request
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      SIGNOFF_SANDBOX: ${{ vars.SIGNOFF_SANDBOX || 'require' }} # the variable `off` waives it
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # the pull request's merge commit, whose first parent is the base
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the project
        run: python -m pip install -r requirements.txt
      - name: Install Signoff and its sandbox
        env:
          SIGNOFF_GIT_URL: ${{ vars.SIGNOFF_GIT_URL }}
        run: |
          pipx install "git+${SIGNOFF_GIT_URL:?Set this variable to the git URL of Signoff}"
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu keeps bubblewrap from isolating the network. This is for a runner that is thrown away.
          sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Verify
        run: |
          status=0
          signoff verify --base HEAD^1 --allow-protected --annotations "$RUNNER_TEMP/gaps.txt" \
            >"$RUNNER_TEMP/verdict.txt" 2>&1 || status=$?
          # Indented, it is a block of plain text whatever it holds.
          sed 's/^/    /' "$RUNNER_TEMP/verdict.txt" >>"$GITHUB_STEP_SUMMARY"
          token=$(cat /proc/sys/kernel/random/uuid)
          printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(cat "$RUNNER_TEMP/verdict.txt")" "$token"
          # GitHub shows these lines on the pull request's diff.
          [ ! -f "$RUNNER_TEMP/gaps.txt" ] || cat "$RUNNER_TEMP/gaps.txt"
          exit "$status"
