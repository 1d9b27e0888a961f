#include "brook/files.h"
#include "core/errors.h"
#include "io/files.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;

std::string npy(std::string_view type, std::string_view shape, std::string_view data,
                std::string_view is_column_major = "False", char version = 1) {
  const std::string header =
      format("{'descr': {}, 'fortran_order': {}, 'shape': {}, }\n", type, is_column_major, shape);
  return format("\x93NUMPY{}{}{}{}{}{}", version, '\0', static_cast<char>(header.size()),
                std::string(version == 1 ? 1 : 3, '\0'), header, data);
}

Tensor load(const std::string& bytes) { return load_npy(TempFolder().write("x.npy", bytes)); }

TEST(Npy, ReadsEitherOrderEitherByteOrderAndEachVersion) {
  for (const char version : {1, 2, 3}) {
    expect_close(load(npy("'>i2'", "(2, 3)", "\0\1\0\4\0\2\0\5\0\3\1\0"s, "True", version)),
                 tensor<int16_t>({1, 2, 3, 4, 5, 256}, {2, 3}));
  }
  expect_close(load(npy("'>c8'", "()", "\x3f\x80\0\0\x40\0\0\0"s)), tensor(std::complex(1.f, 2.f)));
  expect_close(load(npy("'|b1'", "(2L,)", "\0\7"s)), tensor({false, true}));
  EXPECT_EQ(load(npy("'<f4'", "(3, 0)", "", "True")).shape(), (Shape{3, 0}));
}

TEST(Npy, ReadsBytesAndText) {
  expect_close(load(npy("'|S3'", "(2,)", "a\0bc\0\0"s)), tensor(Strings{"a\0b"s, "c"}));
  expect_close(load(npy("'<U2'", "(2,)", "\xe9\0\0\0\0\0\0\0\0\xf6\1\0!\0\0\0"s)),
               tensor(Strings{"é", "😀!"}));
}

TEST(Npy, WritesWhatNumPyWrites) {
  const TempFolder folder;
  save_npy(folder / "x.npy", tensor<int16_t>({1, 258}));
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(io::read_file(folder / "x.npy"), "\x93NUMPY\1\0\x76\0"s + header + "\n\1\0\2\1"s);
}

TEST(Npy, RoundTrips) {
  const TempFolder folder;
  for (const Tensor& x :
       {tensor(true), tensor(Strings{"", "ab"}), tensor(Strings{}),
        random_tensor(DType::kFloat16, {2, 1, 3}), random_tensor(DType::kComplex128, {4})}) {
    save_npy(folder / "x.npy", x);
    expect_close(load_npy(folder / "x.npy"), x, 0);
  }
  save_npy(folder / "x.npy", tensor(BFloat16(1.5f)));
  expect_close(load_npy(folder / "x.npy"), tensor(1.5f));
  expect_error(StatusCode::kInvalidArgument, "zero byte",
               [&] { save_npy(folder / "x.npy", tensor("a\0"s)); });
}

TEST(Npy, SaysWhatIsWrongWithAFile) {
  const std::string sound = npy("'<i2'", "(2,)", "abcd");
  for (size_t size = 0; size < sound.size(); ++size) {
    expect_error(StatusCode::kDataLoss, "x.npy", [&] { load(sound.substr(0, size)); });
  }
  for (const char* shape : {"(1000000000000,)", "(4611686018427387904, 4)", "(-1,)", "2"}) {
    expect_error(StatusCode::kDataLoss, "x.npy", [&] { load(npy("'<f4'", shape, "abcd")); });
  }
  expect_error(StatusCode::kUnimplemented, "Python objects", [] { load(npy("'|O'", "()", "")); });
  expect_error(StatusCode::kUnimplemented, "records",
               [] { load(npy("[('a', '<f4')]", "()", "")); });
  expect_error(StatusCode::kDataLoss, "Git LFS",
               [] { load("version https://git-lfs.github.com"); });
}

}  // namespace
}  // namespace brook::testing
