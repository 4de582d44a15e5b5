// A pack: one file of records, each found by a 64-bit key. It is the cache's only format.
//
//   Header | records, each after its checksum | an open-addressed index | later records | a later index | ...
//
// Nothing that a header has pointed to is ever changed, so readers need no lock. A writer adds records and a whole new
// index at the end, and only then rewrites the header: if it dies before, the pack is as it was. Damage anywhere
// makes a record missing, never wrong.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/records.h"
#include "cache/statistics.h"
#include "os/stored_files.h"

namespace carafe::cache {

using Record = std::span<const u8>;

struct PackHeader {
  static constexpr u64 kMagic = 0x31'45'46'41'52'41'43'89;  // "\x89CARAFE1"

  u64 magic = kMagic;
  u64 build = 0;  // what wrote it: a pack is of use only to the same build
  u64 index_offset = 0;
  u64 index_entries = 0;   // a power of two
  char program[216] = {};  // for people
  u64 checksum = 0;
  /// The last run's, for people. Any run may overwrite them, so the checksum leaves them out.
  Counts counts = {};

  /// Empty if the file has no sound header.
  static std::optional<PackHeader> read(const os::File& file);
  u64 end() const;
};

struct PackEntry {
  u64 key;     // 0 if the entry is free
  u32 offset;  // in units of 8 bytes
  u32 size;
};

/// Thread-safe. The records stay mapped for as long as the process lives.
class Pack {
 public:
  Pack() = default;
  /// Empty unless the file is trustworthy and of this build.
  Pack(os::File file, u64 build);

  std::optional<Record> find(u64 key) const;
  /// Reads the record into the buffer, so that the process does not keep its pages.
  std::optional<Record> copy(u64 key, std::vector<u8>& buffer) const;
  size_t size() const { return bytes_.size(); }

 private:
  const PackEntry* entry_for(u64 key) const;

  std::optional<os::File> file_;
  Record bytes_;
  std::span<const PackEntry> index_;
  mutable std::vector<u8> is_checked_;  // for each entry; set atomically
};

/// Not thread-safe.
class PackWriter {
 public:
  /// Adds to the pack at this path, or replaces one that cannot be added to. Empty if another process is writing it.
  static std::optional<PackWriter> open(const std::string& path, u64 build, Name program, bool start_afresh);

  /// A record replaces an earlier one with its key. Those that will be copied rather than used in place lie together,
  /// since the system maps the neighbours of each page that is touched.
  void add(u64 key, Record record, bool is_for_copying = false);
  /// Makes the additions visible. False if any write failed, and then none is.
  bool commit();
  u64 size() const { return written_ + batches_[0].bytes.size() + batches_[1].bytes.size(); }

 private:
  /// Not yet written. Its offsets are from its own start.
  struct Batch {
    std::vector<u8> bytes;
    std::vector<PackEntry> entries;
  };

  explicit PackWriter(os::File file) : file_(std::move(file)) {}
  void flush(Batch& batch);

  os::File file_;
  PackHeader header_;
  std::vector<PackEntry> entries_;
  Batch batches_[2];
  u64 written_ = sizeof(PackHeader);
  bool failed_ = false;
};

}  // namespace carafe::cache
