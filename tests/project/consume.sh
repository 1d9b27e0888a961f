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
"$work/build/compat_consumer"

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name tensorbrook.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs tensorbrook)"
"${CXX:-c++}" -std=c++20 "$consumer/main.cc" "${flags[@]}" -o "$work/by-pkg-config"
LD_LIBRARY_PATH=$(pkg-config --variable=libdir tensorbrook) "$work/by-pkg-config"

# A C program, by pkg-config.
read -ra cflags <<<"$(pkg-config --cflags tensorbrook-compat)"
read -ra libs <<<"$(pkg-config --libs tensorbrook-compat)"
"${CC:-cc}" -std=c99 -Wall -Werror -c "$consumer/tensorflow_main.c" "${cflags[@]}" -o "$work/c.o"
"${CC:-cc}" "$work/c.o" "${libs[@]}" -o "$work/c-by-pkg-config"
LD_LIBRARY_PATH=$(pkg-config --variable=libdir tensorbrook-compat) "$work/c-by-pkg-config"

# The same, linked against an empty library with the name and the symbol version of TensorFlow's.
nm -u "$work/c.o" | sed -n 's/.* \(TFE\?_.*\)/void \1(void) {}/p' >"$work/empty.c"
echo 'VERS_1.0 { global: *; };' >"$work/empty.map"
"${CC:-cc}" -shared -fPIC "$work/empty.c" -o "$work/empty.so" \
  -Wl,-soname,libtensorflow.so.2,--version-script="$work/empty.map"
"${CC:-cc}" "$work/c.o" "$work/empty.so" -o "$work/c-prebuilt"
LD_LIBRARY_PATH=$(pkg-config --variable=dropindir tensorbrook-compat) "$work/c-prebuilt"

"$work/prefix/bin/brook" --version
