#pragma once

// Tensors in files. Paths are taken literally. Reading throws `kNotFound` for a missing file and
// `kDataLoss` for a damaged one. Writing creates the folders above the file, and is atomic: after a
// kill or a full disk, the path holds the earlier contents or the new, whole.

#include <map>
#include <string>

#include "brook/tensor.h"

namespace brook {

/// Reads an array that NumPy saved, in either order and either byte order. Arrays of `bytes` and of
/// `str` become strings, the latter in UTF-8. Throws `kUnimplemented` for objects, records and
/// dates.
BROOK_API Tensor load_npy(const std::string& path);
/// bfloat16, which NumPy lacks, is saved as float32, and strings as `bytes`. Throws
/// `kInvalidArgument` for a string that ends in a zero byte, which the format would drop.
BROOK_API void save_npy(const std::string& path, const Tensor& tensor);

/// Reads all tensors of a TensorFlow checkpoint, and verifies their checksums. `path` is its prefix
/// ("run/model.ckpt-100"), one of its files, or a folder whose `checkpoint` file names the latest.
BROOK_API std::map<std::string, Tensor> load_checkpoint(const std::string& path);
/// Writes `prefix`.index and `prefix`.data-00000-of-00001.
BROOK_API void save_checkpoint(const std::string& prefix,
                               const std::map<std::string, Tensor>& tensors);

}  // namespace brook
