#!/bin/sh
# Prints the folder of a CUDA Toolkit that is new enough (12.6), or nothing.
root=$(cd "$(dirname "$0")/.." && pwd)
nvcc=$(command -v nvcc) && on_path=$(dirname "$(dirname "$(readlink -f "$nvcc")")")

for home in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${on_path:-}" /usr/local/cuda "$root/.deps/cuda"; do
    # conda keeps the headers and libraries under targets/.
    for folder in "$home" "$home/targets/$(uname -m | sed s/aarch64/sbsa/)-linux"; do
        [ -n "$home" ] || continue
        [ -f "$folder/include/cuda_occupancy.h" ] || continue
        version=$(sed -n 's/^#define CUDA_VERSION \([0-9]*\).*/\1/p' "$folder/include/cuda.h")
        if [ "${version:-0}" -ge 12060 ]; then
            echo "$folder"
            exit
        fi
    done
done
