# Sourced by the other scripts: makes .venv, installs the project (with the extras in $EXTRAS) and activates it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
wanted="$(cksum < pyproject.toml) ${EXTRAS:-}"
if ! grep -qxF "$wanted" .venv/installed 2> /dev/null; then
    python -m pip install --quiet torch==2.13.0
    python -m pip install --quiet --editable ".${EXTRAS:-}"
    echo "$wanted" >> .venv/installed
fi
