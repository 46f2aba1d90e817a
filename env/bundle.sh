#!/bin/bash
# Copies the libraries that an installed warplint needs into its tree, with their licences, so
# that it runs on a machine that has only glibc. The shim needs nothing else.
set -euo pipefail
root=${1:?usage: env/bundle.sh PREFIX}

libraries=$(env -u LD_PRELOAD ldd "$root/bin/warplint" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $3 }')
mkdir -p "$root/lib/warplint"
for library in $libraries; do
    install -m 644 "$library" "$root/lib/warplint/"
    # Debian records a library under /lib or /usr/lib, whichever its package chose.
    package=$(dpkg -S "*/$(basename "$(readlink -f "$library")")" 2>/dev/null | sed -n '1s/:.*//p') || true
    if [ -f "/usr/share/doc/$package/copyright" ]; then
        install -D -m 644 "/usr/share/doc/$package/copyright" "$root/share/doc/warplint/licences/$package"
    else
        echo "bundle: no licence was found for $library; add it before you pass the tarball on" >&2
    fi
done
