# shellcheck shell=sh
# Sourced by the other scripts: makes .venv and installs Signoff into it, unless that is up to date.
CDPATH='' cd "$(dirname "$0")/.." || exit

stop() { echo "$1" >&2; exit 2; }

make_venv() {
    lack="Signoff needs Python 3.11 or later on PATH."
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
        if "$python" -c 'import ensurepip' 2>/dev/null; then
            "$python" -m venv .venv
            return
        fi
        lack="$python cannot make virtual environments. On Debian and Ubuntu: sudo apt install $python-venv"
    done
    stop "$lack"
}

install_signoff() {  # $1 is a pip requirement for this folder, such as .[dev]
    # pip takes a half-written package for installed, and no program in .venv starts once the clone has moved.
    if [ -e .venv/unfinished ] || { [ -e .venv/bin/pip ] && ! .venv/bin/pip --version >/dev/null 2>&1; }; then
        rm -rf .venv
    fi
    [ -x .venv/bin/pip ] || make_venv
    stamp=".venv/installed-$(printf %s "$1" | cat - pyproject.toml constraints.txt | cksum | cut -d' ' -f1)"
    [ -e "$stamp" ] && return
    echo "Installing Signoff into $PWD/.venv. This takes a minute or two, once." >&2
    touch .venv/unfinished
    .venv/bin/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e "$1" ||
        stop "The installation did not finish. Run the same command to try again."
    mv .venv/unfinished "$stamp"
}
