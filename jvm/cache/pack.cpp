#include "cache/pack.h"

#include <atomic>
#include <bit>

namespace carafe::cache {
namespace {

constexpr size_t kAlignment = 8;

u64 checksum_of(const PackHeader& header) { return hash_bytes(bytes_of(header).first(offsetof(PackHeader, checksum))); }

/// Of a record after its checksum.
bool is_sound(u64 key, Record stored) {
  return *reinterpret_cast<const u64*>(stored.data()) == hash_bytes(stored.subspan(sizeof(u64)), key);
}

template <class T>
std::span<u8> writable_bytes(T* values, size_t count) {
  return {reinterpret_cast<u8*>(values), count * sizeof(T)};
}

}  // namespace

std::optional<PackHeader> PackHeader::read(const os::File& file) {
  PackHeader header;
  bool is_sound = file.read_at(0, writable_bytes(&header, 1)) && header.magic == kMagic &&
                  header.checksum == checksum_of(header) && header.end() <= file.status().size;
  return is_sound ? std::optional(header) : std::nullopt;
}

u64 PackHeader::end() const { return index_offset + index_entries * sizeof(PackEntry); }

Pack::Pack(os::File file, u64 build) {
  std::optional<PackHeader> header = PackHeader::read(file);
  if (!header || header->build != build || !file.is_trustworthy()) return;
  Record mapping = file.map();
  if (mapping.size() < header->end()) return;
  bytes_ = mapping.first(header->end());
  index_ = {reinterpret_cast<const PackEntry*>(&bytes_[header->index_offset]), header->index_entries};
  is_checked_.resize(index_.size());
  file_ = std::move(file);
}

const PackEntry* Pack::entry_for(u64 key) const {
  for (size_t probes = 0; probes < index_.size(); probes++) {
    const PackEntry& entry = index_[(key + probes) & (index_.size() - 1)];
    if (entry.key == 0) break;
    if (entry.key == key)
      return (entry.offset + size_t{1}) * kAlignment + entry.size <= bytes_.size() ? &entry : nullptr;
  }
  return nullptr;
}

std::optional<Record> Pack::find(u64 key) const {
  const PackEntry* entry = entry_for(key);
  if (entry == nullptr) return {};
  Record stored = bytes_.subspan(entry->offset * kAlignment, sizeof(u64) + entry->size);
  std::atomic_ref is_checked(is_checked_[entry - index_.data()]);
  if (is_checked == 0 && !is_sound(key, stored)) return {};
  is_checked.store(1, std::memory_order_relaxed);
  return stored.subspan(sizeof(u64));
}

std::optional<Record> Pack::copy(u64 key, std::vector<u8>& buffer) const {
  const PackEntry* entry = entry_for(key);
  if (entry == nullptr || !file_) return {};
  buffer.resize(sizeof(u64) + entry->size);
  if (!file_->read_at(entry->offset * kAlignment, buffer) || !is_sound(key, buffer)) return {};
  return Record(buffer).subspan(sizeof(u64));
}

std::optional<PackWriter> PackWriter::open(const std::string& path, u64 build, Name program, bool start_afresh) {
  std::optional<os::File> file = os::File::open(path, os::File::Mode::Update);
  if (!file) return {};
  std::optional<PackHeader> header = PackHeader::read(*file);
  bool can_add = header && header->build == build && !start_afresh && file->is_trustworthy();
  if (!can_add && (file->status().size != 0 || !file->is_trustworthy())) {
    // Others may have it mapped, so it is replaced rather than emptied.
    os::remove_file(path);
    file = os::File::open(path, os::File::Mode::Update);
    if (!file || file->status().size != 0 || !file->is_trustworthy()) return {};
  }
  PackWriter writer(std::move(*file));
  writer.header_.build = build;
  program.copy(writer.header_.program, sizeof writer.header_.program - 1);
  if (can_add) {
    writer.entries_.resize(header->index_entries);
    writer.failed_ =
        !writer.file_.read_at(header->index_offset, writable_bytes(writer.entries_.data(), writer.entries_.size()));
    std::erase_if(writer.entries_, [&](const PackEntry& entry) {
      return entry.key == 0 || entry.offset * kAlignment + entry.size > header->index_offset;
    });
    writer.written_ = header->end();
  }
  return writer;
}

void PackWriter::add(u64 key, Record record, bool is_for_copying) {
  constexpr size_t kBatch = 256 * KB;
  Batch& batch = batches_[is_for_copying ? 1 : 0];
  batch.entries.push_back({key, static_cast<u32>(batch.bytes.size() / kAlignment), static_cast<u32>(record.size())});
  u64 checksum = hash_bytes(record, key);
  for (Record part : {bytes_of(checksum), record}) batch.bytes.insert(batch.bytes.end(), part.begin(), part.end());
  batch.bytes.resize(align_up(batch.bytes.size(), kAlignment));
  if (batch.bytes.size() >= (is_for_copying ? 4 * kBatch : kBatch)) flush(batch);
}

void PackWriter::flush(Batch& batch) {
  failed_ = failed_ || !file_.write_at(written_, batch.bytes);
  for (PackEntry entry : batch.entries)
    entries_.push_back({entry.key, static_cast<u32>(entry.offset + written_ / kAlignment), entry.size});
  written_ += batch.bytes.size();
  batch.bytes.clear();
  batch.entries.clear();
}

bool PackWriter::commit() {
  for (Batch& batch : batches_) flush(batch);
  std::vector<PackEntry> index(std::bit_ceil(entries_.size() * 4 / 3 + 1));
  for (const PackEntry& entry : entries_) {
    size_t at = entry.key & (index.size() - 1);
    while (index[at].key != 0 && index[at].key != entry.key) at = (at + 1) & (index.size() - 1);
    index[at] = entry;
  }
  header_.index_offset = written_;
  header_.index_entries = index.size();
  header_.checksum = checksum_of(header_);
  written_ = header_.end();
  failed_ = failed_ || !file_.write_at(header_.index_offset, writable_bytes(index.data(), index.size())) ||
            !file_.write_at(0, bytes_of(header_));
  return !failed_;
}

}  // namespace carafe::cache
