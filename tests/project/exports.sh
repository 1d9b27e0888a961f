#!/usr/bin/env bash
# Fails if the library exports a name that no public header has: exports.sh SOURCE LIBRARY
set -euo pipefail
source=$1 library=$2

# The first name of each symbol: `Tensor` of `brook::Tensor::rank() const`.
exported=$(nm -DC --defined-only "$library" | grep -v ' A ' | cut -d' ' -f3- |
  sed -E 's/^(typeinfo name|typeinfo|vtable) for //; s/^brook::([a-z_]+::)*//; s/[^A-Za-z0-9_].*//' |
  sort -u)
declared=$(grep -rohE '[A-Za-z0-9_]+' "$source/include" "$source/compat/include" | sort -u)

grep -qx TF_SessionRun <<<"$exported"
leaked=$(comm -23 <(echo "$exported") <(echo "$declared"))
[[ -z $leaked ]] || { echo "exported, but in no public header: $leaked"; exit 1; }
