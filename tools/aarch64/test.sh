#!/usr/bin/env bash
# Cross-compiles the kernels and their tests into build-aarch64/, and runs them under qemu-user.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
folder=$PWD/build-aarch64

# Highway's library is unpacked, not installed, so the system gains no second architecture.
if [[ ! -d $folder/highway ]]; then
  mkdir -p "$folder/apt/lists/partial"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$folder/apt"
    -o Dir::State::Lists="$folder/apt/lists" -o Dir::State::Status=/dev/null)
  "${apt[@]}" update
  (cd "$folder/apt" && "${apt[@]}" download libhwy1)
  dpkg-deb --extract "$folder"/apt/libhwy1_*.deb "$folder/highway"
fi

cmake -S tools/aarch64 -B "$folder" -G Ninja --log-level=WARNING \
  -DHIGHWAY_LIBRARY="$folder/highway/usr/lib/aarch64-linux-gnu/libhwy.so.1"
cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
# qemu 7.2 itself aborts when a forked child starts a thread.
qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu neoverse-n1 "$folder/test_kernels" --gtest_brief=1 \
  --gtest_filter=-Parallel.WorksInAForkedChild
