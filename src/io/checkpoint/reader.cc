#include "io/checkpoint/reader.h"

#include <utility>

#include "compute/region.h"
#include "core/errors.h"
#include "io/checkpoint/elements.h"

namespace brook::io {
namespace {

// Where `part` lies in a dense tensor that holds `whole`.
compute::Region region_within(const Slice& whole, const Slice& part) {
  compute::Region region(whole.shape());
  for (int axis = 0; axis < region.shape.rank(); ++axis) {
    region.narrow(axis, part.extents[axis].start - whole.extents[axis].start,
                  part.extents[axis].length);
  }
  return region;
}

CheckpointIndex read_checked_index(const std::string& prefix,
                                   const CheckpointReader::LinkCheck& check_link) {
  const auto check = [&](const std::string& path) {
    if (check_link && is_link(path)) check_link(path);
  };
  check(index_path(prefix));
  CheckpointIndex index = read_index(prefix);
  for (int i = 0; i < index.num_shards; ++i) check(shard_path(prefix, i, index.num_shards));
  return index;
}

}  // namespace

// An entry that holds some of what is wanted.
struct CheckpointReader::Piece {
  const CheckpointEntry* entry;
  Slice stored;
  Slice needed;
};

CheckpointReader::CheckpointReader(std::string prefix, const LinkCheck& check_link)
    : prefix_(std::move(prefix)), index_(read_checked_index(prefix_, check_link)) {}

void CheckpointReader::open_shards() const {
  for (const auto& [key, entry] : index_.entries) {
    if (entry.slices.empty()) shard_of(entry);
  }
}

std::vector<std::string> CheckpointReader::names() const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : index_.entries) {
    if (!is_slice_key(key)) names.push_back(key);
  }
  return names;
}

const CheckpointEntry& CheckpointReader::entry(std::string_view name) const {
  const auto found = index_.entries.find(name);
  if (found == index_.entries.end()) {
    throw not_found("the checkpoint '{}' has no tensor '{}'", prefix_, name);
  }
  return found->second;
}

Value CheckpointReader::read(std::string_view name) const {
  return read(name, Slice(entry(name).shape));
}

Value CheckpointReader::read(std::string_view name, const Slice& slice) const {
  const CheckpointEntry& whole = entry(name);
  try {
    if (dtype_size(whole.dtype) == 0 || is_handle(whole.dtype)) {
      throw unimplemented("a checkpoint's tensors of {} cannot be read", whole.dtype);
    }
    if (slice.full_shape != whole.shape) {
      throw invalid_argument("expected shape {}, but the checkpoint has {}", slice.full_shape,
                             whole.shape);
    }
    return assemble(name, slice);
  } catch (Error& error) {
    error.add_context(format("in tensor '{}' of the checkpoint '{}'", name, prefix_));
    throw;
  }
}

std::vector<size_t> CheckpointReader::find_twins(std::span<const std::string> names) const {
  std::map<std::pair<uint32_t, int64_t>, size_t> first_by_checksum;
  std::vector<size_t> twins;
  for (size_t i = 0; i < names.size(); ++i) {
    const CheckpointEntry& own = entry(names[i]);
    const size_t first = first_by_checksum.try_emplace({own.checksum, own.size}, i).first->second;
    const CheckpointEntry& other = entry(names[first]);
    const bool is_alike = is_floating(own.dtype) && own.dtype == other.dtype &&
                          own.shape == other.shape && own.slices.empty() && other.slices.empty();
    twins.push_back(is_alike ? first : i);
  }
  return twins;
}

Value CheckpointReader::read_sharing(std::string_view name, const Value& twin) const {
  const CheckpointEntry& own = entry(name);
  const bool may_share = twin.defined() && twin.shape() == own.shape;
  return may_share && has_same_bytes(shard_of(own), own, twin) ? twin : read(name);
}

// The pieces cover `wanted` exactly, and their files are long enough.
std::vector<CheckpointReader::Piece> CheckpointReader::find_pieces(std::string_view name,
                                                                   const Slice& wanted) const {
  const CheckpointEntry& whole = entry(name);
  const bool is_cut = !whole.slices.empty();
  std::vector<Piece> pieces;
  int64_t missing = wanted.shape().num_elements();
  for (const Slice& stored : is_cut ? whole.slices : std::vector{Slice(whole.shape)}) {
    const std::optional<Slice> needed = stored.intersection(wanted);
    if (!needed) continue;
    const auto found = index_.entries.find(is_cut ? stored.key(name) : name);
    if (found == index_.entries.end() || found->second.dtype != whole.dtype ||
        found->second.shape != stored.shape()) {
      throw data_loss("the index lists a slice that it does not hold");
    }
    check_elements_fit(shard_of(found->second), found->second);
    for (const Piece& earlier : pieces) {
      if (earlier.needed.intersection(*needed)) throw data_loss("two saved slices overlap");
    }
    pieces.push_back({&found->second, stored, *needed});
    missing -= needed->shape().num_elements();
  }
  if (missing != 0) throw invalid_argument("the saved slices lack {} of the elements", missing);
  return pieces;
}

Value CheckpointReader::assemble(std::string_view name, const Slice& wanted) const {
  const std::vector<Piece> pieces = find_pieces(name, wanted);
  if (pieces.size() == 1 && pieces[0].entry->shape == wanted.shape()) {
    return read_elements(shard_of(*pieces[0].entry), *pieces[0].entry);
  }
  Value result(entry(name).dtype, wanted.shape());
  for (const Piece& piece : pieces) {
    compute::copy_region(result, region_within(wanted, piece.needed),
                         read_elements(shard_of(*piece.entry), *piece.entry),
                         region_within(piece.stored, piece.needed));
  }
  return result;
}

const InputFile& CheckpointReader::shard_of(const CheckpointEntry& entry) const {
  if (entry.shard < 0 || entry.shard >= index_.num_shards) {
    throw data_loss("the index names shard {} of {}", entry.shard, index_.num_shards);
  }
  const std::scoped_lock lock(mutex_);
  return shards_.try_emplace(entry.shard, shard_path(prefix_, entry.shard, index_.num_shards))
      .first->second;
}

}  // namespace brook::io
