// Measures the memory that a contraction takes beyond its operands and result: how far planning and
// running it raise the process's peak resident size. Fails above 32 MB. Linux only.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

#include "brook/einsum.h"
#include "core/value.h"

using namespace brook;

namespace {

constexpr double kLimitBytes = 32e6;

struct Case {
  const char* equation;
  DType dtype;
  Dims sizes;  // Of the labels 'a', 'b' and so on.
};

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

// The tensor of the subscript at the start of `text`, with every page touched.
Value tensor_for(const Case& one, std::string_view text) {
  Shape shape;
  for (const char c : text.substr(0, text.find_first_of(",-"))) shape.push_back(one.sizes[c - 'a']);
  Value value(one.dtype, shape);
  std::fill_n(value.mutable_data(), value.byte_size(), std::byte{0});
  return value;
}

bool is_within_limit(const Case& one) {
  const std::string_view text = one.equation;
  const Value a = tensor_for(one, text);
  const Value b = tensor_for(one, text.substr(text.find(',') + 1));
  Value c = tensor_for(one, text.substr(text.find('>') + 1));
  const void* operands[] = {a.data(), b.data()};
  const double before = peak_bytes();
  EinsumPlan(text, one.dtype, {{a.shape()}, {b.shape()}})
      .run(one.dtype, operands, c.mutable_data());
  const double extra = peak_bytes() - before;
  std::printf("| `%s` | %s | %.0f MB | %.1f MB |\n", one.equation, dtype_name(one.dtype).data(),
              static_cast<double>(a.byte_size() + b.byte_size() + c.byte_size()) / 1e6,
              extra / 1e6);
  std::fflush(stdout);
  return extra <= kLimitBytes;
}

}  // namespace

int main() {
  using enum DType;
  const Case cases[] = {
      {"ac,cb->ab", kFloat32, {4000, 4000, 4000}},
      {"ac,cb->ab", kFloat16, {8000, 8000, 1000}},
      {"ac,cb->ab", kComplex128, {3000, 3000, 600}},
      {"ac,cb->ab", kFloat32, {8'000'000, 8, 8}},
      {"ca,cb->ab", kFloat32, {32, 32, 2'000'000}},
      {"ca,cb->ab", kBFloat16, {600, 600, 100'000}},
      {"aebf,dfce->abcd", kFloat64, {48, 48, 48, 48, 48, 48}},
      {"dega,gfbc->abcdef", kFloat32, {24, 20, 20, 24, 20, 20, 24}},
      {"ba,b->a", kFloat16, {30'000'000, 4}},
      {"abc,cb->a", kFloat32, {2, 6000, 6000}},
      {"abc,acd->abd", kFloat32, {2'000'000, 4, 4, 4}},
      {"abc,cba->cab", kFloat32, {320, 320, 320}},
      {"a,b->ba", kFloat64, {6000, 6000}},
      {"abcdefghijklmnopqrstuvwxy,xrhbz->yazcdefgijklmnopqstuvw", kFloat32, Dims(26, 2)},
      {"ac,cb->ab", kInt64, {4000, 4000, 100}},
  };
  std::puts("| contraction | dtype | operands and result | beyond them |\n|---|---|---:|---:|");
  std::fflush(stdout);
  int failures = 0;
  for (const Case& one : cases) {  // Each in a process of its own, whose peak is its own.
    const pid_t child = fork();
    if (child == 0) _exit(is_within_limit(one) ? 0 : 1);
    int status = 1;
    if (child > 0) waitpid(child, &status, 0);
    failures += status == 0 ? 0 : 1;
  }
  return failures == 0 ? 0 : 1;
}
