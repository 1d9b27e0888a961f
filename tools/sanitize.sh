#!/usr/bin/env bash
# The runs of `./run sanitize`, which has installed clang and made build/venv.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build() {
  [[ -f build-$1/build.ninja ]] || cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build "build-$1" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "${@:2}"
}

echo "== The C++ tests and a long sweep of the ops, under ASan and UBSan"
build asan brook brook_tests
BROOK_SWEEP_CALLS=200 ctest --test-dir build-asan --output-on-failure --parallel 2 \
  --tests-regex '^test_' --timeout 3600

if [[ -d ../shared/conformance ]]; then
  echo "== The recorded cases and models, under ASan and UBSan"
  # Python is not built with the sanitizers, and leaves memory unfreed when it ends.
  runtime=$(clang-19 -print-file-name="libclang_rt.asan-$(uname -m).so")
  LD_PRELOAD="$runtime libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0 build/venv/bin/python \
    ../shared/harness/replay.py --lib build-asan/libbrook.so --seconds 600 --min-pass 0.99 \
    ../shared/conformance ../shared/models
fi

echo "== The tests that use threads, under TSan"
threaded=(test_core test_runtime test_ops_state test_frontend test_frontend_types
  test_frontend_scopes test_data test_api test_autodiff)
build tsan "${threaded[@]}"
# The pool starts threads after a fork. Deeply nested functions hold more than the 64 locks that
# the search for deadlocks can follow.
export TSAN_OPTIONS="halt_on_error=1 die_after_fork=0 detect_deadlocks=0"
for program in "${threaded[@]}"; do "build-tsan/tests/$program" --gtest_brief=1; done
