// The C++ in the README and the docs is code that the tests compile and run.

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace brook {
namespace {

namespace fs = std::filesystem;

struct Snippet {
  int line;
  std::string code;
};

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// Without what a formatter may change: white space, comments, and the seams in long strings.
std::string normalized(const std::string& code) {
  std::string bare;
  std::istringstream lines(code);
  for (std::string line; std::getline(lines, line);) {
    for (const char c : line.substr(0, line.find("//"))) {
      if (c == '"' && bare.ends_with('"')) {
        bare.pop_back();
      } else if (std::isspace(static_cast<unsigned char>(c)) == 0) {
        bare += c;
      }
    }
  }
  return bare;
}

// The paragraphs of the C++ blocks: a blank line may stand for code that a page leaves out.
std::vector<Snippet> snippets_of(const std::string& page) {
  std::vector<Snippet> snippets;
  std::istringstream lines(page);
  bool is_code = false;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const bool is_fence = line.find("```") != std::string::npos;
    if (is_fence) is_code = line.ends_with("```cpp") || line.ends_with("```c++");
    if (!is_code) continue;
    if (is_fence || line.empty() || line.starts_with("#include")) {
      snippets.push_back({number + 1, ""});
    } else {
      snippets.back().code += line + '\n';
    }
  }
  std::erase_if(snippets, [](const Snippet& snippet) { return snippet.code.empty(); });
  return snippets;
}

// The tests, and the examples that project.cmake runs.
std::vector<std::string> code_that_runs(const fs::path& root) {
  std::vector<std::string> sources;
  for (const std::string folder : {"examples", "tests"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      if (entry.path().extension() != ".cc" && entry.path().extension() != ".h") continue;
      const std::string text = contents_of(entry.path());
      if (folder == "tests" || text.find("usage:") == std::string::npos) {
        sources.push_back(normalized(text));
      }
    }
  }
  return sources;
}

TEST(Docs, OnlyCppBlocksAreSnippetsAndOnlyTheirLayoutIsFree) {
  const std::vector<Snippet> found = snippets_of("```sh\nls\n```\n```cpp\nf(1);\n\ng();\n```\nh\n");
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[1].line, 7);
  EXPECT_EQ(normalized(found[0].code), normalized("f(\n  1);  // One."));
  EXPECT_NE(normalized(found[0].code), normalized("f(2);"));
}

TEST(Docs, EachCppSnippetIsInATestOrAnExampleThatRuns) {
  const fs::path root = BROOK_SOURCE_DIR;
  const std::vector<std::string> sources = code_that_runs(root);
  std::vector<fs::path> pages = {root / "README.md"};
  for (const auto& entry : fs::directory_iterator(root / "docs")) pages.push_back(entry.path());
  int count = 0;
  for (const fs::path& page : pages) {
    if (page.extension() != ".md") continue;
    for (const Snippet& snippet : snippets_of(contents_of(page))) {
      const std::string wanted = normalized(snippet.code);
      const auto has_it = [&](const std::string& code) { return code.find(wanted) != code.npos; };
      EXPECT_TRUE(std::ranges::any_of(sources, has_it))
          << page.string() << ':' << snippet.line << " is in no test; put it in tests/docs/:\n"
          << snippet.code;
      ++count;
    }
  }
  EXPECT_GT(count, 10);
}

}  // namespace
}  // namespace brook
