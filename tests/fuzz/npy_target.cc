#include "brook/files.h"
#include "fuzz/target.h"
#include "graph/apply.h"
#include "io/files.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

// A file in a form that NumPy writes and the library does not.
std::string foreign_file(std::string_view fields, const std::string& data) {
  const std::string header = "{" + std::string(fields) + "}\n";
  return std::string("\x93NUMPY\2\0", 8) + static_cast<char>(header.size()) + std::string(3, '\0') +
         header + data;
}

Seeds seeds() {
  Seeds files = {
      foreign_file("'descr': '>c8', 'fortran_order': True, 'shape': (2, 1, 3)", std::string(48, 1)),
      foreign_file(R"("descr": "<U2", "fortran_order": True, "shape": (1L, 2L))",
                   std::string("a\0\0\0\xac\x20\0\0\0\xf6\1\0\0\0\0\0", 16))};
  const TempFolder folder;
  for (const Tensor& array : {tensor(1.5), tensor({true, false}), zeros({2, 0, 3}),
                              ones({2, 3}, DType::kInt16), tensor<std::string>({"one", ""})}) {
    save_npy(folder / "seed.npy", array);
    files.push_back(io::read_file(folder / "seed.npy"));
  }
  return files;
}

void run(std::string_view input) {
  const TempFolder folder;
  const Tensor array = load_npy(folder.write("input.npy", input));
  require(value_of(array).size() <= std::ssize(input), "each element comes from the file");
  array.to_string();
}

}  // namespace

constinit const FuzzTarget kNpyTarget = {"npy", FuzzTarget::Format::kText, seeds, run};

}  // namespace brook::testing
