// Keeps the layers one-way, and heavy dependencies where they belong. See docs/architecture.md.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace brook {
namespace {

namespace fs = std::filesystem;

// A layer may include itself and those before it.
const std::vector<std::string> kLayers = {"core",     "compute", "graph",     "api",     "io",
                                          "autodiff", "ops",     "compile",   "runtime", "frontend",
                                          "nn",       "data",    "distribute"};

struct Include {
  std::string file;  // From the project's root.
  std::string header;
};

std::vector<Include> includes_below(const std::string& folder) {
  const fs::path root = BROOK_SOURCE_DIR;
  std::vector<Include> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
    if (entry.path().extension() != ".h" && entry.path().extension() != ".cc") continue;
    std::ifstream in(entry.path());
    for (std::string line; std::getline(in, line);) {
      if (!line.starts_with("#include \"") && !line.starts_with("#include <")) continue;
      found.push_back({entry.path().lexically_relative(root),
                       line.substr(10, line.find_first_of("\">", 10) - 10)});
    }
  }
  return found;
}

// The place in kLayers of the first folder of `path`; past the end if it is not a layer.
size_t layer_of(std::string_view path) {
  return std::ranges::find(kLayers, path.substr(0, path.find('/'))) - kLayers.begin();
}

TEST(Layers, EachIncludesOnlyThoseBeforeIt) {
  const std::vector<Include> includes = includes_below("src");
  ASSERT_GT(includes.size(), 1000);
  for (const auto& [file, header] : includes) {
    const size_t own = layer_of(std::string_view(file).substr(4));
    ASSERT_LT(own, kLayers.size()) << file << " is in no layer";
    EXPECT_FALSE(header.starts_with("..")) << file << " includes " << header;
    if (layer_of(header) == kLayers.size()) continue;
    EXPECT_LE(layer_of(header), own) << file << " includes " << header;
  }
}

TEST(Layers, NumericsKnowNothingOfTensorHandlesOrAttrs) {
  for (const char* folder : {"src/core", "src/compute"}) {
    for (const auto& [file, header] : includes_below(folder)) {
      EXPECT_TRUE(header != "brook/tensor.h" && header != "brook/raw_op.h") << file;
    }
  }
}

TEST(Layers, PublicHeadersIncludeOnlyEachOtherAndTheStandardLibrary) {
  for (const auto& [file, header] : includes_below("include")) {
    EXPECT_TRUE(header.starts_with("brook/") || header.find_first_of("./") == std::string::npos)
        << file << " includes " << header;
  }
}

TEST(Layers, HeavyDependenciesStayInTheirLayer) {
  const std::pair<std::string_view, std::string_view> homes[] = {{"hwy/", "src/compute/"},
                                                                 {"Eigen/", "src/compute/"},
                                                                 {"unsupported/", "src/compute/"},
                                                                 {"google/protobuf/", "src/io/"},
                                                                 {"io/proto/", "src/io/"}};
  for (const auto& [file, header] : includes_below("src")) {
    for (const auto& [prefix, home] : homes) {
      EXPECT_TRUE(!header.starts_with(prefix) || file.starts_with(home))
          << file << " includes " << header;
    }
  }
}

}  // namespace
}  // namespace brook
