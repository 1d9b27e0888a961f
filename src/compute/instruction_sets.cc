// Which instruction sets this processor has.
//
// Highway's shared library answers that, and is needed for nothing else. But version 1.0.3 spends
// 4 ms calibrating a benchmark timer whenever it is loaded, which is longer than a small model
// takes to load and run. So with that version the answer is given here, and the linker drops it.

#include <hwy/highway.h>

#if HWY_ARCH_X86_64 && HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH == 3

#include <cpuid.h>

#include <atomic>
#include <cstdint>

namespace hwy {
namespace {

constinit std::atomic<int64_t> targets_for_test = 0;

bool has_f16c() {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  return __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_F16C) != 0;
}

// The builtins also check that the system saves the wide registers.
int64_t detect_targets() {
  __builtin_cpu_init();
  const bool sse4 = __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.1") &&
                    __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
                    __builtin_cpu_supports("aes");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && has_f16c();
  const bool avx3 = avx2 && __builtin_cpu_supports("avx512f") &&
                    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw");
  return HWY_STATIC_TARGET | (sse4 ? HWY_SSE4 : 0) | (avx2 ? HWY_AVX2 : 0) | (avx3 ? HWY_AVX3 : 0);
}

}  // namespace

int64_t SupportedTargets() {
  const int64_t forced = targets_for_test;
  return forced != 0 ? forced : detect_targets();
}

void SetSupportedTargetsForTest(int64_t targets) {
  targets_for_test = targets;
  GetChosenTarget().DeInit();
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy

#endif
