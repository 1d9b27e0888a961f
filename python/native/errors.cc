// Errors on their way between C++ and Python, signals, and the user's line.

#include "core/errors.h"

#include <bit>
#include <map>
#include <new>
#include <optional>

#include "brook/trace.h"
#include "native/areas.h"
#include "runtime/run.h"

namespace brook::python {
namespace {

// The Python exception for which an Error with this text is on its way out.
struct Pending {
  Shared exception;
  std::string text;
};
thread_local std::optional<Pending> pending;

void set_python_error(const Error& error) {
  static const nb::handle make = package_object("errors", "_from_native");
  const std::optional<Pending> cause = std::exchange(pending, {});
  const std::string_view text = error.message();
  const bool is_its_cause = cause && text.starts_with(cause->text);
  const nb::object exception =
      make(static_cast<int>(error.code()), nb::bytes(text.data(), text.size()),
           nb::bytes(error.node().c_str()), is_tracing(),
           is_its_cause ? cause->exception.get() : nb::none());
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_python_error(error);
  } catch (const std::bad_alloc&) {
    set_python_error(current_error());
  }
}

void handle_signals() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() == 0) return;
  nb::python_error error;
  rethrow_as_error(error);
}

// What a std::source_location points at. The compilers' builtin fixes this layout.
struct Place {
  const char* file;
  const char* function;
  unsigned line;
  unsigned column;
};

}  // namespace

void throw_python(PyObject* type, const std::string& message) {
  PyErr_SetObject(
      type, nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace")).ptr());
  throw nb::python_error();
}

void rethrow_as_error(nb::python_error& error) {
  static const nb::handle describe = package_object("errors", "_to_native");
  const auto [code, text] = nb::cast<std::pair<int, std::string>>(describe(error.value()));
  Error native(static_cast<StatusCode>(code), text);
  pending = Pending{Shared(error.value()), std::string(native.message())};  // With its escapes.
  throw std::move(native);
}

std::source_location user_location() {
  if (!is_tracing()) return {};
  static const nb::handle find = package_object("errors", "_user_line");
  // Nodes point into it, so it is never freed. It has one entry for each line that makes a node.
  static auto& places = *new std::map<std::pair<std::string, unsigned>, Place>;
  auto& [key, place] =
      *places.try_emplace(nb::cast<std::pair<std::string, unsigned>>(find())).first;
  place = {key.first.c_str(), "", key.second, 0};
  return std::bit_cast<std::source_location>(&place);
}

void bind_errors(nb::module_& m) {
  nb::register_exception_translator(translate);
  m.def("handle_signals_in_runs", [] { set_run_poll(handle_signals); });
}

}  // namespace brook::python
