#!/bin/bash
# Copies the libraries that an installed warplint needs into its tree, with their licences, so
# that it runs on a machine that has only glibc. The shim needs nothing else.
set -euo pipefail
root=${1:?usage: env/bundle.sh PREFIX CONDA_PREFIX}
tools=${2:?usage: env/bundle.sh PREFIX CONDA_PREFIX}
licences=$root/share/doc/warplint/licences

# conda installs no licences, but records where it unpacked each package.
licences_of() {
    echo "$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$1")/info/licenses"
}

# Version 3 of the LGPL, and GCC's exception, are only additions to the GPL, whose text they need.
add_gpl() {
    install -D -m 644 "$(licences_of "$tools"/conda-meta/binutils_impl_*.json)/COPYING3" "$1/COPYING-GPLV3"
}

copy_licences() {
    local record folder
    record=$(grep -lF "\"lib/$(basename "$1")\"" "$tools"/conda-meta/*.json) || return
    folder=$licences/$(basename "$record" .json)
    cp -RT "$(licences_of "$record")" "$folder" || return
    if grep -q '"license": *"[^"]*GPL-3' "$record"; then add_gpl "$folder"; fi
}

libraries=$(LD_PRELOAD='' LD_LIBRARY_PATH=$tools/lib ldd "$root/bin/warplint" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $3 }')
mkdir -p "$root/lib/warplint" "$licences"
for library in $libraries; do
    install -m 644 "$library" "$root/lib/warplint/"
    copy_licences "$library" || {
        echo "bundle: no licence for $library; remove $tools and run make dist again" >&2
        exit 1
    }
done

# These two are compiled into the programs: GCC's unwinder and demangler, and uthash.
add_gpl "$licences/gcc"
install -m 644 "$tools/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" "$licences/gcc/"
mkdir -p "$licences/uthash"
sed -n '1d; /^\*\//q; p' /usr/include/uthash.h >"$licences/uthash/LICENSE"
