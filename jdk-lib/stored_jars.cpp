#include "jdk-lib/stored_jars.h"

#include <algorithm>

#include "cache/plan.h"
#include "cache/statistics.h"
#include "cache/store.h"
#include "cache/stored_index.h"
#include "classfile/descriptor.h"
#include "jdk-lib/builtin_loaders.h"
#include "jdk-lib/jar_file.h"
#include "jdk-lib/support.h"
#include "os/system.h"
#include "runtime/hooks.h"

namespace carafe::jdk {
namespace {

using cache::Key;
using cache::Kind;

/// In the order of ClassLoader.definePackage's parameters.
constexpr Name kPackageTexts[] = {"specTitle", "specVersion", "specVendor", "implTitle", "implVersion", "implVendor"};
constexpr size_t kNoEntry = SIZE_MAX;

const i64 started = os::wall_time();

LibraryField<> class_path_of("ucp"), urls_of("path"), loaders_of("loaders"), elements_of("elementData");
LibraryField<i32> size_of_list("size");

std::span<HeapRef> list_elements(Object* list) {
  return static_cast<ObjectArray*>(elements_of.get(list))->elements().first(size_of_list.get(list));
}

/// Reading a whole jar is quick, but its status is quicker, so that stands for the contents once they have been read.
u64 contents_of(const std::string& path, const os::FileStatus& status) {
  constexpr i64 kCoarsestClock = 2'000'000'000;
  // The loader may have opened other contents than these, so they must match no other run's.
  if (status.changed >= started) return started;
  Key key(Kind::FileContent, hash_bytes(bytes_of(status)));
  if (std::optional<cache::Record> known = cache::find(key)) return RecordReader(*known).get<u64>();
  std::optional<os::File> file = os::File::open(path, os::File::Mode::Read);
  if (!file) return 0;
  std::span<const u8> bytes = file->map();
  u64 contents = hash_bytes(bytes);
  os::File::unmap(bytes);
  // A file that changed only just now could change again within the same tick, and keep its status.
  if (status.changed < started - kCoarsestClock && file->status() == status) cache::add(key, bytes_of(contents));
  return contents;
}

/// Where two entries have one name, which of them counts is the class library's affair, so all the contents count.
u64 outline_of(const std::string& path, const os::FileStatus& status, u64 contents) {
  Key key(Kind::JarOutline, contents);
  if (std::optional<cache::Record> known = cache::find(key)) return RecordReader(*known).get<u64>();
  if (!cache::is_writable()) return contents;
  JarFile jar(path);
  std::vector<Name> names = jar.names();
  std::ranges::sort(names);
  u64 outline = 0;
  for (Name name : names) {
    outline = hash_bytes(bytes_of(name), outline);
    if (std::ranges::equal(name, Name("META-INF/MANIFEST.MF"), {}, [](u8 letter) { return std::toupper(letter); }))
      outline = hash_bytes(jar.read(std::string(name)).value_or(std::vector<u8>()), outline);
  }
  if (names.empty() || std::ranges::adjacent_find(names) != names.end()) outline = contents;
  if (status.changed >= started || os::status_of(path) != status) return started;
  cache::add(key, bytes_of(outline));
  return outline;
}

/// A jar whose contents are not those that its classes were stored from.
class ChangedJar {
 public:
  ChangedJar(const std::string& path, const os::FileStatus& status)
      : jar_(path), is_expected_(os::status_of(path) == status) {
    constexpr Name kVersions = "META-INF/versions/";
    for (Name name : jar_.names()) {
      if (name.starts_with(kVersions)) versioned_.push_back(name.substr(name.find('/', kVersions.size()) + 1));
    }
  }

  bool has(Name class_name, Bytes bytes) {
    std::string name = concat(class_name, ".class");
    if (!is_expected_ || std::ranges::count(versioned_, name) != 0) return false;
    std::lock_guard lock(mutex_);
    std::optional<std::vector<u8>> found = jar_.read(name);
    return found && std::ranges::equal(*found, bytes);
  }

 private:
  std::mutex mutex_;
  JarFile jar_;
  bool is_expected_;
  std::vector<Name> versioned_;
};

class ClassPath {
 public:
  struct Entry {
    std::string path;
    std::optional<os::FileStatus> status;
    u64 contents = 0;
    u64 outline = 0;  // of this entry with all those before it
    std::optional<ChangedJar> changed{};
    std::atomic<Root> domain = nullptr;

    bool is_folder() const { return status && status->is_folder != 0; }
  };

  static ClassPath& get() {
    static auto* path = new ClassPath;
    return *path;
  }

  size_t size() const { return entries_.size(); }

  /// The entries are looked at only as far as they are needed.
  Entry& at(size_t position) {
    std::lock_guard lock(mutex_);
    for (; identified_ <= position; identified_++) {
      Entry& entry = *entries_[identified_];
      entry.status = os::status_of(entry.path);
      bool is_jar = entry.status && !entry.is_folder();
      entry.contents = is_jar ? contents_of(entry.path, *entry.status) : entry.status ? 2 : 1;
      u64 own = is_jar ? outline_of(entry.path, *entry.status, entry.contents) : entry.contents;
      entry.outline = hash_bytes(bytes_of(own), identified_ > 0 ? entries_[identified_ - 1]->outline : 0);
      if (entry.is_folder()) folders_.push_back(identified_);
    }
    return *entries_[position];
  }

  /// For a class that was stored from a jar with the same outline and other contents.
  bool still_has(Entry& entry, Name name, const FoundClass& stored) {
    Key key(Kind::UnchangedJarClass, entry.contents, stored.content_hash);
    if (cache::find(key)) return true;
    if (std::lock_guard lock(mutex_); !entry.changed) entry.changed.emplace(entry.path, *entry.status);
    if (!entry.changed->has(name, stored.bytes)) return false;
    cache::add(key, bytes_of(entry.contents));
    return true;
  }

  bool has_earlier_file(size_t position, Name class_name) {
    std::lock_guard lock(mutex_);
    return std::ranges::any_of(folders_, [&](size_t folder) {
      return folder < position && os::status_of(concat(entries_[folder]->path, '/', class_name, ".class"));
    });
  }

  /// The entry that defined the package, if that is known.
  std::optional<size_t> origin_of(Name package) {
    std::lock_guard lock(mutex_);
    Origin* origin = origins_.find(package);
    return origin != nullptr ? std::optional(origin->entry) : std::nullopt;
  }
  /// The first claim stands.
  void claim(Name package, size_t entry) {
    if (origin_of(package)) return;
    std::lock_guard lock(mutex_);
    origins_.insert(new Origin{std::string(package), entry});
  }

  std::atomic<bool> has_unnamed_package = false;

 private:
  struct Origin {
    std::string name;
    size_t entry;
  };

  ClassPath() {
    Name list;
    for (const auto& [name, value] : settings().properties) {
      if (name == "java.class.path") list = value;
      // These change what the loader finds in a jar.
      if (name.starts_with("jdk.util.jar.") || name.starts_with("jdk.util.zip.") ||
          name.find("URLClassPath") != Name::npos || name == "user.dir")
        return;
    }
    if (!settings().appended_boot_path.empty() || !cache::is_open()) return;
    for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
      end = std::min(list.find(os::kPathListSeparator, start), list.size());
      entries_.push_back(new Entry{end > start ? std::string(list.substr(start, end - start)) : ".", {}});
    }
  }

  std::vector<Entry*> entries_;
  std::mutex mutex_;
  size_t identified_ = 0;
  std::vector<size_t> folders_;
  NameTable<Origin> origins_;
};

/// The loader's URL for each entry; none if its list is not the one that the option gave.
std::span<HeapRef> entry_urls(Loader& loader) {
  Object* class_path = class_path_of.get(loader.object());
  std::span<HeapRef> urls = class_path != nullptr ? list_elements(urls_of.get(class_path)) : std::span<HeapRef>();
  return urls.size() == ClassPath::get().size() ? urls : std::span<HeapRef>();
}

size_t entry_of(Loader& loader, Object* domain) {
  static LibraryField<> source_of("codesource"), location_of("location"), signers_of("signers");
  Object* source = source_of.get(domain);
  if (signers_of.get(source) != nullptr) return kNoEntry;
  std::span<HeapRef> urls = entry_urls(loader);
  auto found = std::ranges::find(urls, location_of.get(source), &HeapRef::get);
  return found != urls.end() ? found - urls.begin() : kNoEntry;
}

/// Whether a jar that the loader searches before this one names others, which the key would not cover.
bool follows_extended_jar(Loader& loader, size_t position) {
  static LibraryField<> url_of("csu"), jar_of("jar");
  static LibraryField<bool> extends_path("hasClassPathAttribute");
  for (HeapRef searched : list_elements(loaders_of.get(class_path_of.get(loader.object())))) {
    if (searched.get() == nullptr || !searched.get()->klass()->name.ends_with("$JarLoader")) continue;
    if (url_of.get(searched.get()) == entry_urls(loader)[position].get()) return false;
    if (extends_path.get(jar_of.get(searched.get()))) return true;
  }
  return true;
}

Result<bool> write_package(Thread& thread, Loader& loader, Name name, RecordWriter& record) {
  Handle<> text = thread.handle(TRY(make_string(thread, dotted(name))));
  Object* package = TRY(call_virtual(thread, "getDefinedPackage", "(Ljava/lang/String;)Ljava/lang/Package;",
                                     {thread.handle(loader.object()), text}))
                        .object();
  if (package == nullptr) return false;
  Object* version = LibraryField<>("versionInfo").get(package);
  for (Name field : kPackageTexts) {
    Object* value = LibraryField<>(field).get(version);
    record.put(value != nullptr);
    if (value != nullptr) record.put_all(string_to_utf8(value));
  }
  record.put(LibraryField<>("sealBase").get(version) != nullptr);
  return true;
}

/// False if the loader has that package already.
Result<bool> define_package(Thread& thread, Loader& loader, Name name, RecordReader record, Handle<> url) {
  std::vector<Argument> arguments = {thread.handle(loader.object()),
                                     thread.handle(TRY(make_string(thread, dotted(name))))};
  for (size_t i = 0; i < std::size(kPackageTexts); i++) {
    arguments.emplace_back(thread.handle(record.get<bool>() ? TRY(make_string(thread, record.get_text())) : nullptr));
  }
  arguments.emplace_back(record.get<bool>() ? url : Handle<>());
  Method* define = known::class_loader_class->find_method(
      "definePackage",
      "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;"
      "Ljava/lang/String;Ljava/net/URL;)Ljava/lang/Package;");
  if (call_method(thread, define, arguments).ok()) return true;
  if (!pending_is(thread, errors::kIllegalArgumentException)) return Thrown();
  thread.take_exception();
  return false;
}

/// Tells the loader that the class's package is unsigned, so that it refuses signed classes in it later. Throws as the
/// loader does if the package has signed classes already.
Result<void> note_unsigned(Thread& thread, Loader& loader, Name class_name) {
  Method* check =
      known::class_loader_class->find_method("checkCerts", "(Ljava/lang/String;Ljava/security/CodeSource;)V");
  Handle<> name = thread.handle(TRY(make_string(thread, dotted(class_name))));
  TRY(call_method(thread, check, {thread.handle(loader.object()), name, Handle<>()}));
  return {};
}

/// It has no attributes and cannot be sealed, so all entries share it.
Result<void> define_unnamed_package(Thread& thread, Loader& loader, Name class_name) {
  TRY(note_unsigned(thread, loader, class_name));
  Method* note = known::class_loader_class->find_method(
      "getNamedPackage", "(Ljava/lang/String;Ljava/lang/Module;)Ljava/lang/NamedPackage;");
  Handle<> name = thread.handle(TRY(make_string(thread, Name())));
  Handle<> module = thread.handle(LibraryField<>("unnamedModule").get(loader.object()));
  TRY(call_method(thread, note, {thread.handle(loader.object()), name, module}));
  ClassPath::get().has_unnamed_package = true;
  return {};
}

/// Has the library make what it would have made for the first class of a jar, and of a package.
Result<bool> prepare(Thread& thread, Loader& loader, size_t position, Name class_name) {
  Name package = package_of(class_name);
  ClassPath& path = ClassPath::get();
  ClassPath::Entry& entry = path.at(position);
  if (entry_urls(loader).empty()) return false;
  Handle<> url = thread.handle(entry_urls(loader)[position].get());
  if (entry.domain == nullptr) entry.domain = TRY(protection_domain_of(thread, loader, url));
  if (package.empty() && !path.has_unnamed_package) TRY(define_unnamed_package(thread, loader, class_name));
  if (package.empty() || path.origin_of(package)) return true;
  std::optional<cache::Record> stored = cache::find(Key(Kind::JarPackage, entry.outline, package));
  if (!stored || !TRY(define_package(thread, loader, package, RecordReader(*stored), url))) return false;
  TRY(note_unsigned(thread, loader, class_name));
  path.claim(package, position);
  return true;
}

}  // namespace

Result<Class*> load_from_stored_jar(Thread& thread, Loader& loader, Name name) {
  ClassPath& path = ClassPath::get();
  std::optional<cache::Record> stored = path.size() > 0 ? cache::find(Key(Kind::JarClass, name)) : std::nullopt;
  if (!stored) return nullptr;
  RecordReader record(*stored);
  size_t position = record.get<u32>();
  u64 outline = record.get<u64>(), contents = record.get<u64>();
  FoundClass found;
  found.content_hash = record.get<u64>();
  found.index = cache::get_index(record);
  found.bytes = record.get_all<u8>();
  if (position >= path.size() || path.at(position).outline != outline || path.has_earlier_file(position, name) ||
      (path.at(position).contents != contents && !path.still_has(path.at(position), name, found))) {
    if (!thread.avoids_java) cache::count(cache::Event::ClassOfChangedPath);
    return nullptr;
  }

  ClassPath::Entry& entry = path.at(position);
  Name package = package_of(name);
  auto is_ready = [&] {
    return entry.domain != nullptr &&
           (package.empty() ? path.has_unnamed_package.load() : path.origin_of(package) == position);
  };
  if (!is_ready()) {
    if (thread.avoids_java || !TRY(prepare(thread, loader, position, name)) || !is_ready()) return nullptr;
    cache::follow_plan(&loader);
  }
  cache::count(cache::Event::ClassReused);
  found.source = entry.path;
  return define_found_class(thread, loader, name, found, Handle<>::at(entry.domain));
}

void note_package_origin(Loader& loader, const Definition& definition) {
  if (ClassPath::get().size() > 0)
    ClassPath::get().claim(package_of(definition.name), entry_of(loader, definition.protection_domain.get()));
}

Result<void> store_jar_class(Thread& thread, Class* klass) {
  constexpr u16 kPreview = 0xFFFF;
  ClassPath& path = ClassPath::get();
  if (path.size() == 0 || !cache::is_writable() || klass->file.index().minor_version == kPreview) return {};
  Loader& loader = *klass->loader;
  Name package = klass->package->name;
  size_t position = entry_of(loader, known::mirror_protection_domain.get(klass->mirror()));
  if (position == kNoEntry || (!package.empty() && path.origin_of(package) != position)) return {};
  ClassPath::Entry& entry = path.at(position);
  if (!entry.status || entry.is_folder() || os::status_of(entry.path) != entry.status ||
      follows_extended_jar(loader, position)) {
    return {};
  }

  Key package_key(Kind::JarPackage, entry.outline, package);
  if (!package.empty() && !cache::has(package_key)) {
    RecordWriter description;
    if (!TRY(write_package(thread, loader, package, description))) return {};
    cache::add(package_key, description.bytes());
  }
  RecordWriter record;
  record.put<u32>(position);
  record.put(entry.outline);
  record.put(entry.contents);
  record.put(klass->content_hash());
  cache::put_index(record, klass->file.index());
  record.put_all(klass->file.bytes());
  cache::add(Key(Kind::JarClass, klass->name), record.bytes());
  cache::count(cache::Event::ClassStored);
  cache::plan_class(*klass);
  return {};
}

}  // namespace carafe::jdk
