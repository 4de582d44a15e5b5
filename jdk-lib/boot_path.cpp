#include "jdk-lib/boot_path.h"

#include <map>

#include "base/flags.h"
#include "base/records.h"
#include "cache/plan.h"
#include "cache/store.h"
#include "cache/stored_index.h"
#include "classfile/descriptor.h"
#include "jdk-lib/jar_file.h"
#include "jdk-lib/support.h"
#include "os/libraries.h"
#include "os/memory.h"
#include "os/stored_files.h"
#include "os/system.h"

namespace carafe::jdk {
namespace {

/// lib/modules, through the library's own reader.
class Image {
 public:
  Result<void, std::string> open(const std::string& home) {
    void* library = TRY(os::load_library(os::library_file(home, "jimage")));
    find_ = reinterpret_cast<decltype(find_)>(os::find_symbol(library, "JIMAGE_FindResource"));
    read_ = reinterpret_cast<decltype(read_)>(os::find_symbol(library, "JIMAGE_GetResource"));
    auto* open = reinterpret_cast<void* (*)(const char*, jint*)>(os::find_symbol(library, "JIMAGE_Open"));
    std::string path = home + "/lib/modules";
    jint error = 0;
    image_ = open(path.c_str(), &error);
    std::optional<os::File> file = os::File::open(path, os::File::Mode::Read);
    if (file) mapped_ = file->map();
    if (image_ == nullptr || mapped_.empty()) return Failure{"cannot read the class library " + path};
    // The header counts and sizes all that the image holds, and the file's end is the last of its contents.
    identity_ = hash_bytes(mapped_.first(sizeof(Header)), hash_bytes(mapped_.last(os::kPageSize), mapped_.size()));
    return {};
  }

  std::optional<FoundClass> read(const std::string& module, Name name) const {
    FoundClass found;
    found.from_image = true;
    if (flags.print_class_loading) found.source = "jrt:/" + module;
    if (std::optional<cache::Record> stored = flags.verify_local ? std::nullopt : cache::find(key_of(module, name))) {
      RecordReader record(*stored);
      auto [offset, size, content_hash] = record.get<StoredPlace>();
      found.bytes = mapped_.subspan(offset, size);
      found.content_hash = content_hash;
      found.index = cache::get_index(record);
      return found;
    }
    jlong size = 0;
    jlong location = find_(image_, module.c_str(), "", concat(name, ".class").c_str(), &size);
    if (location == 0) return std::nullopt;
    if (std::optional<u64> offset = stored_at(location)) {
      found.bytes = mapped_.subspan(*offset, size);
    } else {
      found.owned.resize(size);
      read_(image_, location, found.owned.data(), size);
      found.bytes = found.owned;
    }
    return found;
  }

  /// Keeps the index of a class that was read from here, so that later runs need neither find nor parse it.
  void store(Class& klass) const {
    Bytes bytes = klass.file.bytes();
    bool is_mapped = bytes.data() >= mapped_.data() && bytes.data() < mapped_.data() + mapped_.size();
    if (!is_mapped || !cache::is_writable()) return;
    RecordWriter record;
    record.put(StoredPlace{static_cast<u64>(bytes.data() - mapped_.data()), bytes.size(), klass.content_hash()});
    cache::put_index(record, klass.file.index());
    cache::add(key_of(klass.module()->name, klass.name), record.bytes());
  }

  u64 identity() const { return identity_; }

 private:
  struct StoredPlace {
    u64 offset, size, content_hash;
  };

  cache::Key key_of(Name module, Name name) const {
    return cache::Key(cache::Kind::ImageClass, identity_, module, name);
  }

  /// The format of jdk.internal.jimage: this header, two tables of `table_length` words, the locations, the strings,
  /// and then the resources.
  struct Header {
    u32 magic, version, flags, resource_count, table_length, locations_size, strings_size;
  };

  /// Where a resource's bytes are in the file, unless they are compressed. The reader itself only copies them out.
  std::optional<u64> stored_at(u64 location) const {
    constexpr u8 kOffset = 5, kCompressedSize = 6;
    const auto& header = *reinterpret_cast<const Header*>(mapped_.data());
    u64 locations = sizeof header + 2 * sizeof(u32) * header.table_length, offset = 0;
    // Each attribute is a byte with its kind and length, and then a big-endian value. Kind 0 ends them.
    for (const u8* at = &mapped_[locations + location]; *at >> 3 != 0;) {
      u8 kind = *at >> 3;
      u64 value = 0;
      for (int left = (*at++ & 7) + 1; left > 0; left--) value = value << 8 | *at++;
      if (kind == kCompressedSize && value != 0) return std::nullopt;
      if (kind == kOffset) offset = value;
    }
    return locations + header.locations_size + header.strings_size + offset;
  }

  Bytes mapped_;
  u64 identity_ = 0;
  void* image_ = nullptr;
  jlong (*find_)(void* image, const char* module, const char* version, const char* name, jlong* size) = nullptr;
  jlong (*read_)(void* image, jlong location, u8* buffer, jlong size) = nullptr;
};

/// A folder or a jar. One that cannot be read holds nothing.
class Place {
 public:
  explicit Place(std::string path) : path_(std::move(path)), jar_(path_) {}

  const std::string& path() const { return path_; }
  bool is_jar() const { return jar_.is_open(); }

  std::optional<std::vector<u8>> read(const std::string& file) const {
    return is_jar() ? jar_.read(file) : os::read_file(concat(path_, '/', file));
  }

 private:
  std::string path_;
  JarFile jar_;
};

struct BootPath {
  Image image;
  /// By module; the unnamed module's are the appended ones.
  std::map<std::string, std::vector<Place>, std::less<>> places;
  std::mutex mutex;  // for the jars, and for what follows
  std::map<std::string, std::string, std::less<>> package_locations;
};
BootPath* boot_path;

void add_places(const std::string& module, Name list) {
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(os::kPathListSeparator, start), list.size());
    if (end > start) boot_path->places[module].emplace_back(std::string(list.substr(start, end - start)));
  }
}

const Module& module_for(Name package_name) {
  if (java_base().object == nullptr) return java_base();
  Package* package = Loader::boot().find_package(package_name);
  return package != nullptr ? *package->module : Loader::boot().unnamed_module();
}

}  // namespace

Result<void, std::string> open_boot_path() {
  boot_path = new BootPath;
  boot_path->places[""];
  for (const std::string& list : settings().appended_boot_path) add_places("", list);
  for (const auto& [module, list] : settings().patched_modules) add_places(module, list);
  return boot_path->image.open(settings().home);
}

bool append_to_boot_path(const std::string& path) {
  std::lock_guard lock(boot_path->mutex);
  return boot_path->places[""].emplace_back(path).is_jar();
}

std::optional<FoundClass> find_in_image(const std::string& module, Name name) {
  return boot_path->image.read(module, name);
}

void note_found_class(Class& klass, const FoundClass& found) {
  if (found.from_image && found.index == nullptr) boot_path->image.store(klass);
  cache::plan_class(klass);
}

u64 image_identity() { return boot_path->image.identity(); }

std::optional<FoundClass> find_boot_class(Name name) {
  const Module& module = module_for(package_of(name));
  if (auto found = boot_path->places.find(module.name); found != boot_path->places.end()) {
    std::lock_guard lock(boot_path->mutex);
    for (const Place& place : found->second) {
      std::optional<std::vector<u8>> bytes = place.read(concat(name, ".class"));
      if (!bytes) continue;
      boot_path->package_locations.emplace(package_of(name), place.path());
      FoundClass file_found;
      file_found.bytes = file_found.owned = std::move(*bytes);
      file_found.source = place.path();
      return file_found;
    }
  }
  return module.is_named() ? boot_path->image.read(module.name, name) : std::nullopt;
}

std::string appended_location(Name package) {
  std::lock_guard lock(boot_path->mutex);
  auto found = boot_path->package_locations.find(package);
  return found != boot_path->package_locations.end() ? found->second : "";
}

}  // namespace carafe::jdk
