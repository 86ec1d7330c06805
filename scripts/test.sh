#!/usr/bin/env bash
# Sets up .venv and runs the tests. Arguments go to pytest. The editor's tests use Chromium, and fetch it if there is none.
set -euo pipefail
cd "$(dirname "$0")/.."
python3 -m venv .venv
.venv/bin/pip install --quiet torch==2.13.0 --editable ".[train,dev]"
command -v chromium chromium-browser google-chrome >/dev/null || .venv/bin/playwright install chromium
.venv/bin/pytest "$@"
