#!/bin/bash
# Copies the libraries that an installed warplint needs into its tree, with their licences, so
# that it runs on a machine that has only glibc. The shim needs nothing else.
set -euo pipefail
root=${1:?usage: env/bundle.sh PREFIX CONDA_PREFIX}
tools=${2:?usage: env/bundle.sh PREFIX CONDA_PREFIX}

# conda installs no licences, but records where it unpacked each package.
copy_licences() {
    local record unpacked
    record=$(grep -lF "\"lib/$(basename "$1")\"" "$tools"/conda-meta/*.json) || return
    unpacked=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
    cp -RT "$unpacked/info/licenses" "$root/share/doc/warplint/licences/$(basename "$record" .json)"
}

libraries=$(LD_PRELOAD='' LD_LIBRARY_PATH=$tools/lib ldd "$root/bin/warplint" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $3 }')
mkdir -p "$root/lib/warplint" "$root/share/doc/warplint/licences"
for library in $libraries; do
    install -m 644 "$library" "$root/lib/warplint/"
    copy_licences "$library" || {
        echo "bundle: no licence for $library; remove $tools and run make dist again" >&2
        exit 1
    }
done
