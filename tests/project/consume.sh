#!/usr/bin/env bash
# Builds and runs consumer/ as a user would: consume.sh install|fetch SOURCE BUILD
set -euo pipefail
how=$1 source=$2 build=$3
consumer=$source/tests/project/consumer
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build_and_run() {
  cmake -S "$consumer" -B "$work/build" -G Ninja "$@"
  cmake --build "$work/build" --parallel "$(getconf _NPROCESSORS_ONLN)"
  "$work/build/consumer"
}

if [[ $how == fetch ]]; then
  build_and_run -DBROOK_GIT_URL="file://$source" -DBROOK_GIT_TAG="$(git -C "$source" rev-parse HEAD)"
  exit
fi

cmake --install "$build" --prefix "$work/prefix" >/dev/null
build_and_run -DCMAKE_PREFIX_PATH="$work/prefix"

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name tensorbrook.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs tensorbrook)"
"${CXX:-c++}" -std=c++20 "$consumer/main.cc" "${flags[@]}" -o "$work/by-pkg-config"
LD_LIBRARY_PATH=$(pkg-config --variable=libdir tensorbrook) "$work/by-pkg-config"

"$work/prefix/bin/brook" --version
