#!/bin/bash
# Checks the format and style of every source file. The arguments are the C compiler's flags.
# ONLY is a pattern that narrows the files, as in `make lint ONLY=^shim/`.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() {
    git ls-files --cached --others --exclude-standard "$@" | { grep -E "${ONLY:-.}" || true; }
}

env/layers.sh
sources '*.c' '*.h' '*.cu' | xargs -r clang-format --dry-run --Werror
sources '*.c' | xargs -r -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- -std=gnu11 "$@" 2>&1 |
    sed '/warnings\? generated/d'
sources '*.sh' .ci/run | xargs -r shellcheck
sources '*.py' | xargs -r .deps/python/bin/ruff check --quiet
sources '*.py' | xargs -r .deps/python/bin/ruff format --check --quiet
sources '*.py' ':!tests' | MYPYPATH=shim/python xargs -r .deps/python/bin/mypy --strict --ignore-missing-imports
