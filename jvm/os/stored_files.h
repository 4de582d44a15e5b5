// Files as the cache needs them. Nothing here reports why it failed: the cache only ever does without.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/types.h"

namespace carafe::os {

/// Any change to a file, or its replacement, changes this, unless it falls in the same tick of the file system's clock.
struct FileStatus {
  u64 device, number, size;
  i64 modified, changed;  // in nanoseconds, as `wall_time`
  u64 is_folder;

  bool operator==(const FileStatus&) const = default;
};

std::optional<FileStatus> status_of(const std::string& path);

class File {
 public:
  enum class Mode : u8 { Read, Update };

  /// `Update` makes the file if need be, for this user alone. It fails while another process has it for update.
  static std::optional<File> open(const std::string& path, Mode mode);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  FileStatus status() const;
  /// Whether nobody but this user and the administrator can write it.
  bool is_trustworthy() const;
  /// Read-only. It outlives the File; the file must never be made shorter.
  std::span<const u8> map() const;
  static void unmap(std::span<const u8> mapping);
  bool read_at(u64 offset, std::span<u8> bytes) const;
  bool write_at(u64 offset, std::span<const u8> bytes) const;
  /// Sets the time of modification to now.
  void touch() const;

 private:
  explicit File(intptr_t handle) : handle_(handle) {}

  intptr_t handle_;
};

/// The platform's folder for this user's caches; empty if there is none.
std::string user_cache_folder();
/// With its parents, for this user alone.
void make_private_folder(const std::string& path);
/// As File::is_trustworthy.
bool is_trustworthy_folder(const std::string& path);
std::vector<std::string> names_in(const std::string& folder);
void remove_file(const std::string& path);
bool replace_file(const std::string& from, const std::string& to);

/// Bytes that differ between any two builds of the VM.
std::string build_identity();

}  // namespace carafe::os
