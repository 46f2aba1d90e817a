#!/bin/bash
# Runs scenarios of the ordinary suite on other builds. Usage: run.sh BUILD NAME...
# The suite takes its shim and hosts from beside itself, so each build gets a copy of it.
set -euo pipefail
build=$(realpath "$1")
shift

# scenarios TITLE FOLDER SUITES LEFT_OUT, where the last two are patterns.
scenarios() {
    echo "reach: $1; left out: ${4:-nothing}"
    [ "$2" = "$build" ] || cp "$build/tests/suite" "$2/tests/"
    # Only a verbose run names the scenarios that skip themselves.
    "$2/tests/suite" --jobs 2 --verbose --filter "@($3)/!(${4:-none})" 2>&1 |
        grep -vE '^\[(RUN |PASS)\]|^\[====\] Running|Criterion v|is disabled$' | tee "$2/reach.log"
    grep -q 'Passing: [1-9]' "$2/reach.log"
}

on_release() {
    local libc
    libc=$(LD_TRACE_LOADED_OBJECTS=1 "$build/release/tests/host" | awk '$1 == "libc.so.6" { print $3 }')
    [[ $(realpath "$libc") == */libc-2.28.so ]] || {
        echo "reach: the hosts run on $libc, which is not glibc 2.28" >&2
        exit 1
    }
    # Until it is packed, the command finds its libraries on the machine, which may lack these.
    ln -sf "$(realpath .deps/release/lib)"/lib{ncursesw,tinfow}.so.6 "$build/release/tests/"
    scenarios "the released shim on glibc 2.28" "$build/release" \
        'loader|interception|lifetimes|process|sites|graphs|output|settings' ''
    # The scenario with NVTX names the ordinary shim as its tool.
    SHIM_UNDER_TEST=$build/release/libwarplint.so \
        scenarios "the released shim on this machine's glibc" "$build" 'loader|interception|sites' '*nvtx*'
}

on_clang() {
    scenarios "clang, with the headers of CUDA 12.6" "$build/clang" \
        'loader|interception|lifetimes|process|sites|graphs' '*sanitizer|real_*_runtime*'
}

# A copy of the build in which emulate stands in for each program.
stage_for_qemu() {
    local stage=$1 program
    rm -rf "$stage"
    mkdir -p "$stage/O0"
    cp -a "$build/aarch64/libwarplint.so" "$build/aarch64/tests" "$stage/"
    cp "$build/aarch64/O0/libwarplint.so" "$stage/O0/"
    mkdir "$stage/tests/guests"
    ln -s "$(command -v qemu-aarch64)" "$stage/tests/guests/qemu"
    ln -s "$(realpath .deps/aarch64/aarch64-conda-linux-gnu/sysroot)" "$stage/tests/guests/root"
    while read -r program; do
        mv "$program" "$stage/tests/guests/"
        cp "$build/tests/emulate" "$program"
    done < <(find "$stage/tests" -maxdepth 1 -type f -executable ! -name 'lib*' | sort)
}

# Left out are the scenarios with programs or libraries that exist here only in native form, and
# forks beside other threads, which qemu itself does not survive.
on_aarch64() {
    stage_for_qemu "$build/aarch64/emulated"
    scenarios "aarch64 under qemu, with the headers of CUDA 13" "$build/aarch64/emulated" \
        'loader|interception|sites|graphs' \
        '*sanitizer|real_*_runtime*|*jemalloc*|*python*|programs_without_cuda*|*forked*'
}

for name; do
    "on_$name"
done
