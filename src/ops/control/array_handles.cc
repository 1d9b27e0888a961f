#include "ops/control/array_handles.h"

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "core/print.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// The arrays that string handles name, in one session.
struct Directory final : Object {
  std::string_view kind() const override { return "TensorArray directory"; }

  std::mutex mutex;
  std::map<std::string, std::weak_ptr<TensorArray>> arrays;
  int64_t count = 0;
};

std::shared_ptr<Directory> directory_of(KernelContext& c) {
  return std::static_pointer_cast<Directory>(c.run().resources().find_or_create(
      "tensor arrays", []() -> Handle { return std::make_shared<Directory>(); }));
}

// Owns the strings of a handle, so that the array is listed for just as long as they exist.
class Listing {
 public:
  Listing(std::shared_ptr<Directory> directory, std::shared_ptr<TensorArray> array)
      : directory_(std::move(directory)), array_(std::move(array)) {
    const std::scoped_lock lock(directory_->mutex);
    strings_ = {"_tensor_arrays", format("array_{}", directory_->count++)};
    directory_->arrays[strings_[1]] = array_;
  }
  ~Listing() {
    const std::scoped_lock lock(directory_->mutex);
    directory_->arrays.erase(strings_[1]);
  }
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  const std::string* strings() const { return strings_.data(); }

 private:
  std::shared_ptr<Directory> directory_;
  std::shared_ptr<TensorArray> array_;
  std::array<std::string, 2> strings_;
};

}  // namespace

void output_array(KernelContext& c, std::shared_ptr<TensorArray> array) {
  if (c.output_dtype(0) == DType::kResource) {
    return c.set_output(0, Value::handle(DType::kResource, std::move(array)));
  }
  const auto listing = std::make_shared<Listing>(directory_of(c), std::move(array));
  c.set_output(0, Value::borrow(DType::kString, {2}, listing->strings(), listing));
}

std::shared_ptr<TensorArray> input_array(KernelContext& c) {
  const Value& handle = c.input(0);
  if (handle.dtype() == DType::kResource) {
    TensorArray& array = handle.object<TensorArray>();
    return {*handle.data<Handle>(), &array};
  }
  if (handle.size() != 2) throw invalid_argument("handle must hold two strings, got {}", handle);
  const std::string& name = handle.data<std::string>()[1];
  const std::shared_ptr<Directory> directory = directory_of(c);
  const std::scoped_lock lock(directory->mutex);
  const auto found = directory->arrays.find(name);
  if (found == directory->arrays.end()) {
    throw not_found("there is no TensorArray '{}'; each lasts for one run", printable(name));
  }
  return found->second.lock();
}

}  // namespace brook::ops
