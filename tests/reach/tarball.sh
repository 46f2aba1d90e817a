#!/bin/bash
# Checks that the tarball needs nothing but glibc 2.28: by its symbol versions, and by running it in
# a root that holds no other library. Usage: tarball.sh TARBALL TEST_PROGRAMS SYSROOT
set -euo pipefail
programs=$2
sysroot=$3
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

fail() {
    echo "reach: $*" >&2
    exit 1
}

mkdir "$root"/{opt,fake,proc,tmp,lib64}
tar -xzf "$1" -C "$root/opt" --strip-components 1

for file in "$root"/opt/{bin/*,lib/*.so,lib/warplint/*}; do
    newest=$(readelf -V "$file" | grep -o 'GLIBC_[0-9A-Z_.]*' | { cat; echo GLIBC_2.28; } | sort -V | tail -n 1)
    [ "$newest" = GLIBC_2.28 ] || fail "${file#"$root"/opt/} needs $newest"
    folders=$(readelf -d "$file" | sed -n 's/.*(R\(UN\)\?PATH).*\[\(.*\)\]/\2/p')
    [[ :$folders != *:/* ]] || fail "${file#"$root"/opt/} looks for libraries in $folders"
done
echo "reach: nothing in the tarball needs a symbol newer than glibc 2.28"

if [ "$(uname -m)" = x86_64 ]; then
    [[ $(readelf -n "$root/opt/lib/libwarplint.so" 2>/dev/null) == *SHSTK* ]] ||
        fail "the shim would turn its host's shadow stack off"
fi

in_root() {
    unshare --map-root-user --pid --fork --mount-proc --root "$root" "$@"
}

if ! unshare --map-root-user --pid --fork --mount-proc true 2>/dev/null; then
    echo "reach: SKIPPED running the tarball on glibc 2.28, for lack of user namespaces"
    exit
fi
cp "$sysroot"/lib64/{ld-linux*,lib{c,m,dl,pthread,rt}.so.?} "$root/lib64/"
ln -s lib64 "$root/lib"
cp "$programs"/{loader-host,libsites.so,libcuda.so.1} "$root/fake/"
# The host names the loader by its path outside this root, so it is started through this one.
loader=/lib64/$(basename "$root"/lib64/ld-linux*)
LD_LIBRARY_PATH=/fake in_root /opt/bin/warplint run --dir /reports --format json --output /merged.json -- \
    "$loader" /fake/loader-host two_lines libsites.so >"$root/log" 2>&1 || fail "$(cat "$root/log")"
grep -q 'sites_host\.c' "$root/merged.json" || fail "no finding has its line: $(cat "$root/merged.json")"
echo "reach: the tarball finds a fault and its line in a root with only glibc 2.28"
