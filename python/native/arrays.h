#pragma once

// Sharing memory with other libraries, through the buffer protocol and DLPack.

#include <nanobind/ndarray.h>

#include "native/binding.h"

namespace brook::python {

// Any library's array in this process's memory.
using ForeignArray = nb::ndarray<nb::ro, nb::device::cpu>;

// kInvalid if we have no such dtype.
DType dtype_of(const ForeignArray& array);
bool is_aligned(const ForeignArray& array);

// The two slots of the buffer protocol. The view is read-only.
int fill_buffer(PyObject* owner, const Tensor& tensor, Py_buffer* view, int flags);
void release_buffer(PyObject* owner, Py_buffer* view);

}  // namespace brook::python
