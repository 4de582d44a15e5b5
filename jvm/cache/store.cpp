#include "cache/store.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_set>

#include "base/flags.h"
#include "cache/folder.h"

namespace carafe::cache {
namespace {

struct Store {
  u64 build = 0;
  std::string folder, path, program;
  Pack shipped, own;

  std::mutex mutex;
  std::atomic<bool> is_writable = false;
  std::optional<PackWriter> writer;
  std::unordered_set<u64> added;
};

Store& store = *new Store;

/// No one program may push all the others out.
u64 largest_pack() { return std::min<u64>(flags.max_cache_size / 4, 16 * GB); }

Pack read_pack(const std::string& path, bool marks_use) {
  std::optional<os::File> file = os::File::open(path, os::File::Mode::Read);
  if (!file) return {};
  if (marks_use) file->touch();
  return {std::move(*file), store.build};
}

/// The first addition opens the pack, so that a run that learns nothing writes nothing.
bool has_writer() {
  if (!store.is_writable || store.writer) return store.is_writable;
  // A pack only grows, so a full one starts again, and the next runs fill it with what is still in use.
  bool starts_afresh = store.own.size() > largest_pack() * 3 / 4;
  if (!store.folder.empty()) os::make_private_folder(store.folder);
  if (store.folder.empty() || os::is_trustworthy_folder(store.folder)) {
    store.writer = PackWriter::open(store.path, store.build, store.program, starts_afresh);
  }
  return store.is_writable = store.writer.has_value();
}

}  // namespace

void open(const std::string& home, Name program) {
  if (!flags.use_cache) return;
  store.build = hash_bytes(bytes_of(Name(os::build_identity())));
  store.program = program;
  std::string shipped = home + "/lib/server/shipped.pack";
  if (flags.fill_shipped_cache) {
    store.path = shipped;
  } else {
    store.shipped = read_pack(shipped, false);
    store.folder = user_folder();
    if (store.folder.empty()) return;
    store.path = pack_path(store.folder, program, store.build);
  }
  if (flags.fill_shipped_cache || os::is_trustworthy_folder(store.folder)) store.own = read_pack(store.path, true);
  store.is_writable = true;
}

bool is_open() { return !store.path.empty(); }

bool is_writable() { return store.is_writable; }

bool has_additions() {
  std::lock_guard lock(store.mutex);
  return !store.added.empty();
}

std::optional<Record> find(Key key) {
  std::optional<Record> record = store.own.find(key.value());
  return record ? record : store.shipped.find(key.value());
}

std::optional<Record> copy(Key key, std::vector<u8>& buffer) {
  std::optional<Record> record = store.own.copy(key.value(), buffer);
  return record ? record : store.shipped.copy(key.value(), buffer);
}

bool has(Key key) {
  if (find(key)) return true;
  std::lock_guard lock(store.mutex);
  return store.added.contains(key.value());
}

void add(Key key, Record record) {
  std::lock_guard lock(store.mutex);
  if (!has_writer() || store.writer->size() + record.size() >= largest_pack()) return;
  store.writer->add(key.value(), record, key.kind() == Kind::Code);
  store.added.insert(key.value());
}

void close() {
  std::lock_guard lock(store.mutex);
  if (!store.is_writable.exchange(false)) return;
  bool has_grown = store.writer.has_value();
  if (has_grown) store.writer->commit();
  store.writer.reset();
  if (store.folder.empty()) return;
  std::optional<os::File> file =
      has_grown || store.own.size() > 0 ? os::File::open(store.path, os::File::Mode::Update) : std::nullopt;
  if (file && PackHeader::read(*file)) file->write_at(offsetof(PackHeader, counts), bytes_of(counts_so_far()));
  if (has_grown) trim(store.folder, flags.max_cache_size);
}

}  // namespace carafe::cache
