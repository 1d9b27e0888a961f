#!/usr/bin/env bash
# Each mistake in an extension type must give one short error that names it:
# compile_errors.sh COMPILER SOURCE
set -euo pipefail
compiler=$1 source=$2

expect_error() {
  local words=$1 place=$2 code=$3 output
  if output=$(printf '#include <brook/extension_type.h>\n%s\n' "$code" |
    "$compiler" -std=c++20 -fsyntax-only -I "$source/include" -x c++ - 2>&1); then
    echo "this compiled: $code"
    exit 1
  fi
  if [[ $(grep -c 'error:' <<<"$output") != 1 || $(wc -l <<<"$output") -gt 15 ||
    $output != *"$place"*"error:"*"$words"* ]]; then
    printf 'expected one short error with "%s", got:\n%s\n' "$words" "${output:0:4000}"
    exit 1
  fi
}

# X1
expect_error "unsupported field type" "&Box::log" \
  'struct Box { brook::Tensor x; std::vector<FILE*> log; }; BROOK_EXTENSION_TYPE(Box, "Box", x, log);'
expect_error "a field that BROOK_EXTENSION_TYPE does not list" "Box" \
  'struct Box { brook::Tensor x; int count; }; BROOK_EXTENSION_TYPE(Box, "Box", x);'
