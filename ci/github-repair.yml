# On a red build, Signoff tries a repair and hands it to a person. It pushes nothing.
# Copy this into .github/workflows/, or copy its `repair` job into the workflow that runs your tests.
# Variables: SIGNOFF_GIT_URL, SIGNOFF_MODEL, and optionally OPENAI_BASE_URL and SIGNOFF_SANDBOX.
# Secrets: OPENAI_API_KEY, and optionally SIGNOFF_WEBHOOK and SIGNOFF_TEAM.
name: Test and repair
on: push
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the project
        run: python -m pip install -r requirements.txt
      - name: Test
        run: python -m pytest

  repair:
    needs: test
    # A fork's pull request gets no secrets, and a branch that Signoff made is not repaired again.
    if: failure() && !github.event.pull_request.head.repo.fork && !startsWith(github.head_ref || github.ref_name, 'signoff/')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      SIGNOFF_SANDBOX: ${{ vars.SIGNOFF_SANDBOX || 'require' }} # the variable `off` waives it
    steps:
      - uses: actions/checkout@v6
        with:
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
          pipx install "signoff[team] @ git+${SIGNOFF_GIT_URL:?Set this variable to the git URL of Signoff}"
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu keeps bubblewrap from isolating the network. This is for a runner that is thrown away.
          sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Repair, and hand over
        env:
          SIGNOFF_HOME: ${{ runner.temp }}/signoff-home
          SIGNOFF_MODEL: ${{ vars.SIGNOFF_MODEL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          SIGNOFF_WEBHOOK: ${{ secrets.SIGNOFF_WEBHOOK }}
          SIGNOFF_TEAM: ${{ secrets.SIGNOFF_TEAM }}
          GRANTS: "" # what the checks need, such as: network env:DATABASE_URL
        run: |
          flags=(--headless --on-request reject --allow-command 'python -m pytest' --max-runtime-minutes 30)
          for grant in $GRANTS; do flags+=(--grant "$grant"); done
          [ -z "${SIGNOFF_TEAM:-}" ] || flags+=(--share)

          # The runner must not take the model's or a test's words for workflow commands.
          token=$(cat /proc/sys/kernel/random/uuid) status=0
          echo "::stop-commands::$token"
          signoff run "${flags[@]}" || status=$?
          echo "::$token::"

          run=$(signoff list --json | jq -r .run)
          [ -n "$run" ] || exit "$status"
          out=$RUNNER_TEMP/signoff
          mkdir "$out"
          signoff export "$run" -o "$out/run.signoff" >/dev/null
          signoff report "$run" -o "$out/repair.patch"
          signoff report "$run" -o "$out/report.html"
          cat >>"$GITHUB_STEP_SUMMARY" <<EOF
          ## To take over, in your clone

          ~~~sh
          git fetch origin $(git rev-parse HEAD)
          gh run download $GITHUB_RUN_ID --name signoff --dir /tmp/signoff-$run
          signoff import /tmp/signoff-$run/run.signoff
          signoff attach $run
          ~~~

          EOF
          signoff report "$run" >>"$GITHUB_STEP_SUMMARY"

          # 3 to 6 mean that a person is needed, which is what this job is for.
          case $status in 3 | 4 | 5 | 6) ;; *) exit "$status" ;; esac
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: signoff
          path: ${{ runner.temp }}/signoff/
          overwrite: true
          if-no-files-found: ignore
          retention-days: 14
