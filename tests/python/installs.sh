#!/usr/bin/env bash
# usage: installs.sh [wheel] [folder] [git]
# Installs a copy of this checkout in each way, into a fresh environment, and uses it from elsewhere.
set -euo pipefail
source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH

# Each way is a whole build. pip clones beside the copy, so one compiler cache serves all three.
export TMPDIR=$work PIP_DISABLE_PIP_VERSION_CHECK=1
if [[ -z ${CMAKE_CXX_COMPILER_LAUNCHER:-} ]] && command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$work/ccache CCACHE_BASEDIR=$work \
    CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
fi

mkdir "$work/checkout"
git -C "$source_dir" ls-files -z --cached --others --exclude-standard |
  tar -C "$source_dir" --null --files-from - --ignore-failed-read -c | tar -C "$work/checkout" -x
cd "$work/checkout"
git init -q
git add -A
git -c user.name=test -c user.email=test@example.com commit -qm "The files under test"

(($#)) || set -- wheel folder git
for how in "$@"; do
  echo "== $how"
  python3 -m venv "$work/$how"
  case $how in
    folder) what=. ;;
    git) what=git+file://$work/checkout ;;
    wheel)
      tools/wheel.sh "$work/dist"
      what=$(echo "$work"/dist/*.whl)
      size=$(stat -c %s "$what")
      echo "${what##*/}: $size bytes"
      ((size < 10000000))
      ;;
  esac
  "$work/$how/bin/pip" install -q "$what"
  if [[ $how == wheel ]]; then
    # Only the C and C++ runtimes, and zlib, may come from the system.
    ldd "$work/$how"/lib/*/site-packages/tensorbrook/_core.*.so | grep '=>' |
      grep -vE 'tensorbrook\.libs|lib(c|m|z|gcc_s|stdc\+\+)\.so' && exit 1
  fi
  (
    cd /
    "$work/$how/bin/brook" einsum ij,jk 2x3 3x4 --explain >/dev/null
    "$work/$how/bin/python" - <<'END'
import importlib.resources
import tensorbrook as tf

assert tf.function(lambda x: tf.einsum("i,i", x, x))(tf.constant([3, 4])).numpy() == 25
for name in ("py.typed", "_core/__init__.pyi"):
    assert importlib.resources.files(tf).joinpath(name).is_file(), name
END
  )
done
