#!/bin/bash
# Installs warplint outside the checkout, from the tarball and from a clone of the last commit, and
# has each copy find a fault on the fake driver. Usage: install.sh BUILD TARBALL
set -euo pipefail
build=$(realpath "$1")
tarball=$(realpath "$2")
tree=$(realpath "$(dirname "$0")/../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "install: $*" >&2
    exit 1
}

check() {
    local root=$1 status=0
    mkdir -p links
    ln -sf "$root/bin/warplint" links/
    env -i PATH="$scratch/links:/usr/bin:/bin" LD_LIBRARY_PATH="$scratch/fake" \
        warplint run --dir reports --fail-on warning --format html --output page.html -- \
        sh -c 'grep libwarplint /proc/self/maps; fake/host init kernel "launch block=8 n=50"' \
        >out 2>err || status=$?
    [ "$status" = 1 ] || fail "$root: exit status $status: $(cat err)"
    grep -qF "$root/lib/libwarplint.so" out || fail "$root: another library was preloaded"
    grep -q '"rule":"sub-warp-block"' page.html || fail "$root: the fault was not reported"
    for file in man/man1/warplint.1 bash-completion/completions/warplint \
        zsh/site-functions/_warplint warplint/report.schema.json warplint/staging.env \
        warplint/grafana-dashboard.json warplint/prometheus-alerts.yaml; do
        [ -s "$root/share/$file" ] || fail "$root lacks share/$file"
    done
    [ -s "$root/include/warplint.h" ] || fail "$root lacks the header"
    # Only the machine has this entry, and a release's own ncurses has to be led to it.
    install -D "$(find /lib/terminfo/ /usr/share/terminfo/ -name xterm | head -n 1)" .terminfo/m/mine
    echo q | HOME=$scratch TERM=mine timeout 20 script -qec 'links/warplint top reports' /dev/null >out ||
        fail "$root: top does not start: $(cat out)"
    rm -r reports page.html
}

mkdir fake
cp "$build/tests/host" "$build/tests/libcuda.so.1" fake/

tar -xzf "$tarball"
mv warplint-* "moved and spaced"
check "$scratch/moved and spaced"
if ldd "moved and spaced/bin/warplint" | grep '=>' | grep -vE 'moved and spaced|lib(c|m|dl|pthread|rt)\.so'; then
    fail "the tarball needs the libraries above from the machine"
fi
echo "install: the tarball works where it is unpacked"

git clone -q "file://$tree" clone
make -s -C clone BUILD=build
touch built
# As under sudo, which keeps neither the user's PATH nor CUDA_HOME.
env -i PATH=/usr/bin:/bin make -s -C clone install PREFIX=/opt/warplint DESTDIR="$scratch/stage"
[ -z "$(find clone -newer built)" ] || fail "make install wrote: $(find clone -newer built)"
mv clone away
check "$scratch/stage/opt/warplint"
make -s -C away uninstall PREFIX=/opt/warplint DESTDIR="$scratch/stage"
[ -z "$(find stage -type f)" ] || fail "make uninstall left: $(find stage -type f)"
echo "install: a clone installs, works and uninstalls"
