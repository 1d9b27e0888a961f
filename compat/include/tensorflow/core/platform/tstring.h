#pragma once

#include <cstring>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/string_view.h"
#include "tensorflow/c/tf_tstring.h"

namespace tensorflow {
namespace compat_detail {

/// A parameter that takes any kind of string. Abseil's view is not always the standard one.
class Text : public std::string_view {
 public:
  Text(const char* text) : std::string_view(text) {}
  template <class T, class = std::enable_if_t<
                         std::is_same_v<decltype(std::declval<const T&>().data()), const char*>>>
  Text(const T& text) : std::string_view(text.data(), text.size()) {}
};

}  // namespace compat_detail

/// An element of a string tensor: any bytes.
class tstring {
  using Text = compat_detail::Text;
  template <class A, class B>
  using IfText =
      std::enable_if_t<(std::is_same_v<A, tstring> || std::is_same_v<B, tstring>) &&
                           std::is_convertible_v<A, Text> && std::is_convertible_v<B, Text>,
                       std::string_view>;

 public:
  using const_iterator = const char*;

  tstring() { TF_TString_Init(&cell_); }
  tstring(const char* text, size_t size) : tstring() { assign(text, size); }
  tstring(const char* text) : tstring(text, std::strlen(text)) {}
  tstring(const std::string& text) : tstring(text.data(), text.size()) {}
  explicit tstring(Text text) : tstring(text.data(), text.size()) {}
  tstring(size_t size, char filler) : tstring() { resize(size, filler); }
  tstring(const tstring& other) : tstring(other.data(), other.size()) {}
  ~tstring() { TF_TString_Dealloc(&cell_); }

  tstring& operator=(const tstring& other) { return assign(other.data(), other.size()); }
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, Text>>>
  tstring& operator=(const T& text) {
    return assign(Text(text).data(), Text(text).size());
  }
  tstring& assign(const char* text, size_t size) {
    TF_TString_Copy(&cell_, text, size);
    return *this;
  }

  operator std::string() const { return {data(), size()}; }
  operator std::string_view() const { return {data(), size()}; }
#ifndef ABSL_USES_STD_STRING_VIEW
  operator absl::string_view() const { return {data(), size()}; }
#endif

  size_t size() const { return TF_TString_GetSize(&cell_); }
  size_t length() const { return size(); }
  bool empty() const { return size() == 0; }
  const char* data() const { return TF_TString_GetDataPointer(&cell_); }
  const char* c_str() const { return data(); }
  char* data() { return TF_TString_GetMutableDataPointer(&cell_); }
  char* mdata() { return data(); }
  const char& operator[](size_t i) const { return data()[i]; }
  char& operator[](size_t i) { return data()[i]; }
  const char& back() const { return end()[-1]; }
  const char* begin() const { return data(); }
  const char* end() const { return data() + size(); }

  void clear() { TF_TString_Dealloc(&cell_); }
  void reserve(size_t capacity) { TF_TString_Reserve(&cell_, capacity); }
  void resize(size_t size, char filler = 0) { TF_TString_Resize(&cell_, size, filler); }
  void resize_uninitialized(size_t size) { TF_TString_ResizeUninitialized(&cell_, size); }
  tstring& append(const tstring& more) {
    TF_TString_Append(&cell_, &more.cell_);
    return *this;
  }
  tstring& append(const char* text, size_t size) { return append(tstring(text, size)); }
  tstring& operator+=(const tstring& more) { return append(more); }
  void push_back(char c) { append(&c, 1); }

  friend tstring operator+(tstring a, const tstring& b) { return a.append(b); }
  template <class A, class B, class View = IfText<A, B>>
  friend bool operator==(const A& a, const B& b) {
    return View(Text(a)) == View(Text(b));
  }
  template <class A, class B, class View = IfText<A, B>>
  friend bool operator!=(const A& a, const B& b) {
    return View(Text(a)) != View(Text(b));
  }
  template <class A, class B, class View = IfText<A, B>>
  friend bool operator<(const A& a, const B& b) {
    return View(Text(a)) < View(Text(b));
  }
  friend std::ostream& operator<<(std::ostream& out, const tstring& text) {
    return out << std::string_view(text.data(), text.size());
  }

 private:
  TF_TString cell_;
};

}  // namespace tensorflow
