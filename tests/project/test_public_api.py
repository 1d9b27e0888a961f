"""The comparison with the lists in api/ notices what would break a user's program, and no more."""

import pytest

from tools.public_api import headers, package
from tools.public_api.__main__ import compare

HEADER = """
#define BROOK_TWICE(x) x, x
namespace brook {
enum class Mode { kFast, kExact };
struct Options {
  int steps = 1;
  bool quiet{false};
};
class BROOK_API Net : public Base {
 public:
  Net() : size_{0} {}
  template <class T>
  T run(const T& x, const Options& options = {}) const { return x; }
  /// For the library's own use.
  void* handle();

 private:
  int size_;
};
namespace detail {
void helper();
}
}
"""


@pytest.fixture
def verdict(tmp_path):
    """Lists `HEADER`, and gives what the comparison says after one replacement in it."""

    def judge(old, new, update=False):
        (tmp_path / "a.h").write_text(HEADER.replace(old, new))
        return compare(
            {"cpp": list(headers.declarations(tmp_path / "a.h", "c++"))}, tmp_path, update
        )

    assert judge("", "", update=True) == ""
    return judge


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("kFast, kExact", "kExact, kFast"),
        ("{false}", "{true}"),
        ("steps = 1", "steps = 2"),
        ("  int steps", "  int first;\n  int steps"),
        (" const { return", " { return"),
        ("public Base", "Base"),
        (" public:", " protected:"),
        ("TWICE(x) x, x", "TWICE(x, y) x, y"),
    ],
)
def test_a_change_fails_and_an_update_does_not_hide_it(verdict, old, new):
    assert "gone or have changed" in verdict(old, new, update=True)
    assert "gone or have changed" in verdict(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("size_", "n_"),
        ("helper", "other"),
        ("handle", "raw"),
        ("return x", "throw 1"),
        (", ", ",\t"),
    ],
)
def test_what_is_private_or_only_layout_is_free(verdict, old, new):
    assert verdict(old, new) == ""


def test_something_new_fails_until_it_is_listed(verdict):
    addition = ("namespace detail", "void more();\nnamespace detail")
    assert "+ cpp.txt: brook: void more()" in verdict(*addition)
    assert verdict(*addition, update=True) == "" and verdict(*addition) == ""


def test_python_lines_hold_parameters_and_defaults_but_no_helpers():
    lines = set(package.python_names())
    assert "tf.einsum(equation, *inputs, optimize=None, name=None)" in lines
    assert "returned.EagerTensor.numpy(self)" in lines
    assert not [line for line in lines if line.startswith(("tf.math.api", "tf.compat.v1.Any"))]
