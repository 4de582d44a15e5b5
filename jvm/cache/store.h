// The warm cache's two packs: the one that the build ships, and this program's own. Thread-safe; nothing here reaches
// a safepoint, prints, or fails: without a record, the VM does the work itself.
#pragma once

#include <optional>
#include <string>

#include "base/records.h"
#include "cache/pack.h"

namespace carafe::cache {

enum class Kind : u8 {
  StartUpObjects,
  ImageClass,
  FileContent,
  JarOutline,
  UnchangedJarClass,
  JarPackage,
  JarClass,
  Verification,
  Code,
  Profile,
  MethodsWithCode,
  Plan
};

/// A record's key: its kind, and all that decides whether it applies.
class Key {
 public:
  template <class... Parts>
  explicit Key(Kind kind, const Parts&... parts) : kind_(kind), value_(static_cast<u64>(kind)) {
    (add(parts), ...);
  }

  Kind kind() const { return kind_; }
  u64 value() const { return value_ | u64{1} << 63; }

 private:
  void add(Name text) { value_ = hash_bytes(bytes_of(text), value_); }
  void add(u64 number) { value_ = hash_bytes(bytes_of(number), value_); }

  Kind kind_;
  u64 value_;
};

/// `program` names the pack, so that each program has its own.
void open(const std::string& home, Name program);
bool is_open();
/// Whether `add` is of any use.
bool is_writable();

/// Whether this run has added anything.
bool has_additions();

std::optional<Record> find(Key key);
/// For code, which is needed only until it is installed.
std::optional<Record> copy(Key key, std::vector<u8>& buffer);
/// Whether it is stored, or has been added in this run.
bool has(Key key);
/// Later runs will find it; this one need not.
void add(Key key, Record record);

/// As the process ends: commits what was added, and keeps the folder under its cap.
void close();

}  // namespace carafe::cache
