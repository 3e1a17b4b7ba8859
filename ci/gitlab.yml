# On a red pipeline, Signoff tries a repair and hands it to a person. On a proposed change, its gate judges the patch.
# Copy this into your repository, and name it under `include:` in .gitlab-ci.yml.
# CI/CD variables: SIGNOFF_GIT_URL, SIGNOFF_MODEL, OPENAI_API_KEY (masked),
# and optionally OPENAI_BASE_URL, SIGNOFF_WEBHOOK and SIGNOFF_TEAM (both masked), and SIGNOFF_SANDBOX.
.signoff:
  image: python:3.12
  variables:
    # The sandbox needs a privileged runner. The CI/CD variable SIGNOFF_SANDBOX=off waives it.
    SIGNOFF_SANDBOX: require
  before_script:
    - python -m pip install -r requirements.txt # install the project
    - apt-get update -qq && apt-get install -y -qq bubblewrap jq pipx
    - PIPX_BIN_DIR=/usr/local/bin pipx install "signoff[team] @ git+${SIGNOFF_GIT_URL:?Set this variable to the git URL of Signoff}"

signoff-repair:
  extends: .signoff
  stage: .post
  when: on_failure
  timeout: 1h
  variables:
    GRANTS: "" # what the checks need, such as: network env:DATABASE_URL
  script:
    - |
      SIGNOFF_HOME=$(mktemp -d) status=0
      export SIGNOFF_HOME
      set -- --headless --on-request reject --allow-command 'python -m pytest' --max-runtime-minutes 30
      for grant in $GRANTS; do set -- "$@" --grant "$grant"; done
      [ -z "${SIGNOFF_TEAM:-}" ] || set -- "$@" --share
      signoff run "$@" || status=$?

      run=$(signoff list --json | jq -r .run)
      [ -n "$run" ] || exit "$status"
      mkdir -p signoff-out
      signoff export "$run" -o signoff-out/run.signoff
      signoff report "$run" -o signoff-out/repair.patch
      signoff report "$run" -o signoff-out/report.html
      tee signoff-out/summary.md <<EOF
      ## To take over, in your clone

      Save $CI_JOB_URL/artifacts/raw/signoff-out/run.signoff as /tmp/$run.signoff. Then:

      ~~~sh
      git fetch origin $CI_COMMIT_SHA
      signoff import /tmp/$run.signoff
      signoff attach $run
      ~~~

      EOF
      signoff report "$run" >>signoff-out/summary.md

      # 3 to 6 mean that a person is needed, which is what this job is for.
      case $status in 3 | 4 | 5 | 6) ;; *) exit "$status" ;; esac
  artifacts:
    when: always
    expose_as: Signoff hand-off
    paths: [signoff-out/]
    expire_in: 2 weeks

signoff-verify:
  extends: .signoff
  # Keep this stage: GitLab starts no pipeline for .post jobs alone. In any other, this job could be the whole of a
  # merge request's pipeline, and your own jobs would no longer block the merge.
  stage: .post
  needs: [] # it need not wait for your jobs
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # For a project whose own jobs run in branch pipelines.
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  variables:
    GIT_DEPTH: "0"
  script:
    # A merged-results pipeline has the target branch's newer commits in its checkout.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-origin/$CI_DEFAULT_BRANCH}}
    - signoff verify --allow-protected --base "$base" --annotations signoff-gaps.json
  artifacts:
    when: always
    reports:
      codequality: signoff-gaps.json
