#include "cache/pack.h"

#include <atomic>
#include <bit>

namespace carafe::cache {
namespace {

constexpr size_t kAlignment = 8;

u64 checksum_of(const PackHeader& header) { return hash_bytes(bytes_of(header).first(offsetof(PackHeader, checksum))); }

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

Pack::Pack(const os::File& file, u64 build) {
  std::optional<PackHeader> header = PackHeader::read(file);
  if (!header || header->build != build || !file.is_trustworthy()) return;
  Record mapping = file.map();
  if (mapping.size() < header->end()) return;
  bytes_ = mapping.first(header->end());
  index_ = {reinterpret_cast<const PackEntry*>(&bytes_[header->index_offset]), header->index_entries};
  is_checked_.resize(index_.size());
}

Record Pack::record_of(const PackEntry& entry) const {
  return bytes_.subspan((entry.offset + size_t{1}) * kAlignment, entry.size);
}

std::optional<Record> Pack::find(u64 key) const {
  for (size_t probes = 0; probes < index_.size(); probes++) {
    size_t at = (key + probes) & (index_.size() - 1);
    const PackEntry& entry = index_[at];
    if (entry.key == 0) break;
    if (entry.key != key) continue;
    if ((entry.offset + size_t{1}) * kAlignment + entry.size > bytes_.size()) break;
    Record record = record_of(entry);
    std::atomic_ref is_checked(is_checked_[at]);
    if (is_checked == 0 && reinterpret_cast<const u64*>(record.data())[-1] != hash_bytes(record, key)) break;
    is_checked.store(1, std::memory_order_relaxed);
    return record;
  }
  return {};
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

void PackWriter::add(u64 key, Record record) {
  constexpr size_t kBatch = 256 * KB;
  entries_.push_back({key, static_cast<u32>(size() / kAlignment), static_cast<u32>(record.size())});
  u64 checksum = hash_bytes(record, key);
  for (Record part : {bytes_of(checksum), record}) buffer_.insert(buffer_.end(), part.begin(), part.end());
  buffer_.resize(align_up(buffer_.size(), kAlignment));
  if (buffer_.size() >= kBatch) flush();
}

void PackWriter::flush() {
  failed_ = failed_ || !file_.write_at(written_, buffer_);
  written_ += buffer_.size();
  buffer_.clear();
}

bool PackWriter::commit() {
  std::vector<PackEntry> index(std::bit_ceil(entries_.size() * 4 / 3 + 1));
  for (const PackEntry& entry : entries_) {
    size_t at = entry.key & (index.size() - 1);
    while (index[at].key != 0 && index[at].key != entry.key) at = (at + 1) & (index.size() - 1);
    index[at] = entry;
  }
  flush();
  header_.index_offset = written_;
  header_.index_entries = index.size();
  header_.checksum = checksum_of(header_);
  written_ = header_.end();
  failed_ = failed_ || !file_.write_at(header_.index_offset, writable_bytes(index.data(), index.size())) ||
            !file_.write_at(0, bytes_of(header_));
  return !failed_;
}

}  // namespace carafe::cache
