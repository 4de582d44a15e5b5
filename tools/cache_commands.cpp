#include "tools/cache_commands.h"

#include <Poco/DateTimeFormatter.h>
#include <Poco/LocalDateTime.h>

#include <algorithm>
#include <cstdio>

#include "cache/folder.h"
#include "cache/pack.h"
#include "launcher/common/failure.h"

namespace carafe::tools {
namespace {

using launcher::Failure;

constexpr const char* kUnusable = " is not used: it must be a folder that no other user can write.";
constexpr const char* kEventTexts[] = {
#define X(name, text) text,
    CARAFE_CACHE_EVENTS(X)
#undef X
};

struct Entry {
  cache::PackFile file;
  std::optional<cache::PackHeader> header;
  bool is_trustworthy = false;

  /// A jar's name may hold anything, and must not steer the terminal.
  std::string program() const {
    if (!header) return "(unreadable, unfinished or of another format)";
    std::string name(header->program, std::ranges::find(header->program, 0));
    std::ranges::replace_if(
        name, [](u8 c) { return c < ' ' || c == 0x7F; }, '?');
    return name.empty() ? "(no main class)" : name;
  }

  std::string last_use() const {
    Poco::DateTime time(Poco::Timestamp(file.status.modified / 1000));
    return Poco::DateTimeFormatter::format(Poco::LocalDateTime(time), "%Y-%m-%d %H:%M");
  }
};

std::string cache_folder() {
  std::string folder = cache::user_folder();
  if (folder.empty()) throw Failure("the per-user cache is off: CARAFE_CACHE is `off`, or this user has no home");
  return folder;
}

/// The most recently used first.
std::vector<Entry> entries_in(const std::string& folder) {
  std::vector<Entry> entries;
  for (cache::PackFile& pack : cache::packs_in(folder)) {
    std::optional<os::File> file = os::File::open(pack.path, os::File::Mode::Read);
    entries.push_back(
        {std::move(pack), file ? cache::PackHeader::read(*file) : std::nullopt, file && file->is_trustworthy()});
  }
  return entries;
}

void warn_if_unusable(const std::string& folder) {
  if (os::status_of(folder) && !os::is_trustworthy_folder(folder)) std::printf("%s%s\n", folder.c_str(), kUnusable);
}

double megabytes(u64 bytes) { return static_cast<double>(bytes) / MB; }

void print_total(const char* verb, size_t programs, u64 bytes, const std::string& folder) {
  std::printf("%s%zu program%s, %.1f MB, in %s\n", verb, programs, programs == 1 ? "" : "s", megabytes(bytes),
              folder.c_str());
}

}  // namespace

void require_usable_cache() {
  std::string folder = cache_folder();
  os::make_private_folder(folder);
  if (!os::is_trustworthy_folder(folder)) throw Failure(folder + kUnusable);
}

void list_cache() {
  std::string folder = cache_folder();
  std::vector<Entry> entries = entries_in(folder);
  if (!entries.empty()) std::printf("%-16s  %9s  %s\n", "LAST USED", "SIZE", "PROGRAM");
  u64 total = 0;
  for (const Entry& entry : entries) {
    std::printf("%s  %6.1f MB  %s\n", entry.last_use().c_str(), megabytes(entry.file.status.size),
                entry.program().c_str());
    total += entry.file.status.size;
  }
  print_total("", entries.size(), total, folder);
  warn_if_unusable(folder);
}

void clear_cache() {
  std::string folder = cache_folder(), kept;
  size_t removed = 0;
  u64 total = 0;
  for (const cache::PackFile& pack : cache::packs_in(folder)) {
    os::remove_file(pack.path);
    // A running program may have begun a new file of this name.
    std::optional<os::FileStatus> status = os::status_of(pack.path);
    if (status && status->number == pack.status.number && status->size >= pack.status.size) {
      kept += "\n  " + pack.path;
    } else {
      removed++;
      total += pack.status.size;
    }
  }
  print_total("Cleared ", removed, total, folder);
  if (!kept.empty()) throw Failure("this user may not remove these files, or they are in use:" + kept);
}

void explain_cache(std::string_view program) {
  std::string folder = cache_folder();
  warn_if_unusable(folder);
  std::vector<Entry> entries = entries_in(folder);
  // A jar is known by its name, without its folder.
  std::string_view name = program.ends_with(".jar") ? program.substr(program.find_last_of("/\\") + 1) : program;
  auto found = std::ranges::find_if(
      entries, [&](const Entry& entry) { return entry.header && (program.empty() || entry.program() == name); });
  if (found == entries.end()) {
    throw Failure(program.empty() ? concat("no run has left anything in ", folder)
                                  : concat("the cache has nothing for ", program, "; see `carafe cache list`"));
  }
  if (!found->is_trustworthy) std::printf("%s is not used: another user can write it.\n", found->file.path.c_str());
  std::printf("The last run of %s that could write to the cache:\n", found->program().c_str());
  for (size_t i = 0; i < std::size(kEventTexts); i++)
    std::printf("%9u %s\n", found->header->counts.of[i], kEventTexts[i]);
}

}  // namespace carafe::tools
