#!/usr/bin/env bash
# usage: tools/wheel.sh FOLDER
# Builds a wheel for `python3`, and has auditwheel copy the shared libraries that it needs into it.
set -euo pipefail
destination=$(realpath -m "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/venv"
export PATH=$work/venv/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
pip install -q auditwheel patchelf
# A copy of this machine's MPI would not work with a cluster's launcher.
pip wheel -q --no-deps --config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
  --wheel-dir "$work/plain" .
auditwheel repair --wheel-dir "$destination" "$work"/plain/*.whl
