#!/bin/sh
# Runs faulty programs under the shim: real ones on a GPU, and their launches alone without one.
set -eu
build=$(cd "$1" && pwd)
here=$(dirname "$0")

linted() {
    LD_PRELOAD="$build/libwarplint.so" "$@"
}

if "$here/../env/has-gpu.sh"; then
    for source in "$here"/rules/*.cu; do
        rule=$(basename "$source" .cu)
        [ -x "$build/kernels/rules/$rule" ] || continue
        printf '\n== %s, faulty\n' "$rule"
        # The shim alone cannot find what an offline rule finds.
        if grep -q "OFFLINE_RULE.*\"$rule\"" "$here/../analysis/rules/list.def"; then
            "$build/warplint" run -- "$build/kernels/rules/$rule" faulty
        else
            linted "$build/kernels/rules/$rule" faulty
        fi
    done
    printf '\n== LD_PRELOAD=build/libwarplint.so build/kernels/app\n'
    linted "$build/kernels/app"
    exit
fi

echo "No GPU was found, so this runs on the fake driver of tests/: the launches and"
echo "warplint's analysis of them are real, but no kernel runs and times are made up."
echo
export LD_LIBRARY_PATH="$build/tests"
linted "$build/tests/host" init \
    "kernel k=1 name=_Z6gatherIfEvPT_PKS0_i regs=16 us=300" \
    "kernel k=2 name=_Z9interlacePfPKfi us=300" \
    "kernel k=3 name=_Z13reverse_tilesPfPKf us=300" \
    "set k=3 shared=131072" \
    "launch k=1 grid=524288 block=8 n=100" \
    "launch k=2 grid=256,256 block=10,10 n=100" \
    "launch k=3 grid=65536 block=256 shared=131072 n=100" \
    "launch k=2 grid=1,70000 block=32,8" \
    devsync >/dev/null

inspect() {
    program=$1
    shift
    printf '\n== build/warplint inspect build/kernels/rules/%s %s\n' "$program" "$*"
    "$build/warplint" inspect "$build/kernels/rules/$program" "$@"
}

echo
echo "Real programs can be linted without running them."
inspect divergent-branch --block 16,16
inspect debug-build --block 256
inspect ptx-jit --block 256

printf '\n== build/warplint run -- python3 tests/hosts/train.py\n'
rm -rf "$build/demo"
"$build/warplint" run --dir "$build/demo" -- python3 -B "$(cd "$here/.." && pwd)/tests/hosts/train.py"
"$build/warplint" report "$build/demo" --output "$build/demo.html"
printf '\nThe HTML page of that run is %s\n' "$build/demo.html"
