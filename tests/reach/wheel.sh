#!/bin/bash
# Installs the Python package outside the checkout, into fresh virtual environments: from the wheel,
# and from a git URL of the last commit. Then tests/python tries each copy on the fake driver.
# Usage: wheel.sh BUILD WHEEL
set -euo pipefail
build=$(realpath "$1")
wheel=$(realpath "$2")
tree=$(realpath "$(dirname "$0")/../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# The git URL's build is pip's own, and no part of the make that runs this.
unset MAKEFLAGS MAKELEVEL

fail() {
    echo "wheel: $*" >&2
    exit 1
}

# Without conda-forge's Python of that version, the machine's own stands in.
new_environment() {
    local python=$tree/.deps/python-$2/bin/python
    [ -x "$python" ] || { python=python3 && echo "wheel: SKIPPED Python $2, for lack of it"; }
    "$python" -m venv "$1"
    cp "$tree/tests/python/framework.py" "$1"/lib/python3.*[0-9][0-9]/site-packages/
}

install() {
    "$1/bin/pip" install -q --disable-pip-version-check --no-compile "${@:2}"
}

try() {
    FAKE_DRIVER=$scratch/fake "$1/bin/pytest" -q -p no:cacheprovider --basetemp "$1-runs" "${@:2}"
}

mkdir -p fake/samples tests
cp "$build"/tests/{libcuda.so.1,libsites.so} fake/
cp "$build/tests/samples/sample.ptx" fake/samples/
cp -R "$tree"/tests/python/{conftest.py,test_*.py,samples} tests/

[[ $wheel == *-py3-none-manylinux_2_28_* ]] || fail "$wheel has another tag"
verdict=$("$tree/.deps/python/bin/auditwheel" show "$wheel" | tr '\n' ' ')
glibc=$(sed -n 's/.*is consistent with *the *following *platform *tag: *"manylinux_2_\([0-9]*\)_.*/\1/p' <<<"$verdict")
[ "${glibc:-99}" -le 28 ] || fail "auditwheel does not accept it: $verdict"
echo "wheel: auditwheel accepts it"

new_environment oldest 3.10
install oldest --no-index "$wheel"
for wanted in 'elfutils*:GNU LESSER GENERAL' 'elfutils*:^ *GNU GENERAL PUBLIC LICENSE' \
    'gcc:^ *GNU GENERAL PUBLIC LICENSE' 'gcc:RUNTIME LIBRARY EXCEPTION' 'uthash:Troy D. Hanson'; do
    # shellcheck disable=SC2086 # the folder is a glob
    grep -rq "${wanted#*:}" oldest/lib/python3.*[0-9]/site-packages/warplint/share/doc/warplint/licences/${wanted%%:*} ||
        fail "the wheel lacks the licence text $wanted"
done
echo "wheel: it has the licences of what it holds"
install oldest pytest pytest-xdist ipykernel nbclient
try oldest tests
echo "wheel: the command, the calls, the pytest plugin and a Jupyter kernel work from the wheel"

new_environment newest 3.14
# Such a compiler finds none of the libraries' headers.
if CPPFLAGS=-nostdinc install newest "git+file://$tree" >log 2>&1; then
    fail "a build without its needs passed"
fi
grep -q 'missing.*libjansson-dev' log || fail "a build did not name what it lacks: $(cat log)"
install newest "git+file://$tree" pytest
try newest tests/test_command.py tests/test_plugin.py -k 'test_command or alone'
echo "wheel: a git URL installs and works, and names what it lacks"
