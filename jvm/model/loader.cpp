#include "model/loader.h"

#include <algorithm>

#include "model/class.h"

namespace carafe {
namespace {

std::mutex loaders_mutex;
std::vector<Loader*>& loaders = *new std::vector<Loader*>;

bool contains(const std::vector<const Module*>& modules, const Module* module) {
  std::lock_guard lock(module_mutex());
  return std::find(modules.begin(), modules.end(), module) != modules.end();
}

}  // namespace

std::mutex& module_mutex() {
  static std::mutex mutex;
  return mutex;
}

bool Module::can_read(const Module* other) const {
  if (this == other || !is_named() || other->name == "java.base") return true;
  return (reads_all_unnamed && !other->is_named()) || contains(reads, other);
}

bool Package::is_exported_to(const Module* other) const {
  if (module == other || exported_to_all || !module->is_named() || module->is_open) return true;
  return (exported_to_unnamed && !other->is_named()) || contains(exported_to, other);
}

Loader::Loader(Object* object, std::string description, bool is_privileged)
    : arena_(low_memory::kSource, is_privileged ? 64 * KB : 4 * KB),
      object_(object == nullptr ? nullptr : roots.add(object)),
      description_(std::move(description)),
      is_privileged_(is_privileged) {
  unnamed_module_.loader = this;
  std::lock_guard lock(loaders_mutex);
  loaders.push_back(this);
}

Loader& Loader::boot() {
  static auto* loader = new Loader(nullptr, "'bootstrap'", true);
  return *loader;
}

Loader* Loader::create(Object* object, std::string description, bool is_privileged) {
  return new Loader(object, std::move(description), is_privileged);
}

void Loader::for_each(const std::function<void(Loader&)>& action) {
  std::lock_guard lock(loaders_mutex);
  for (Loader* loader : loaders) action(*loader);
}

Class* Loader::record_class(Class* klass) {
  std::lock_guard lock(mutex_);
  return classes_.insert(klass);
}

void Loader::add_defined(Class* klass) {
  std::lock_guard lock(mutex_);
  defined_.push_back(klass);
  klass->package->has_classes = true;
}

std::vector<Class*> Loader::defined_classes() {
  std::lock_guard lock(mutex_);
  return defined_;
}

Package* Loader::package(Name name) {
  if (Package* known = find_package(name)) return known;
  auto* package = make<Package>();
  package->name = copy(name);
  package->module = &unnamed_module_;
  std::lock_guard lock(mutex_);
  return packages_.insert(package);
}

std::vector<Package*> Loader::packages() {
  std::lock_guard lock(mutex_);
  return packages_.values();
}

Module* Loader::add_module(Name name) {
  auto* module = make<Module>();
  module->loader = this;
  module->name = name;
  std::lock_guard lock(mutex_);
  return modules_.insert(module);
}

Module* Loader::find_module(Name name) {
  std::lock_guard lock(mutex_);
  return modules_.find(name);
}

std::vector<Module*> Loader::modules() {
  std::lock_guard lock(mutex_);
  return modules_.values();
}

void* Loader::allocate(size_t bytes) {
  // Threads take small things from pieces of their own, so that they share neither the lock nor cache lines.
  constexpr size_t kPieceSize = 8 * KB, kManyClasses = 64, kManyVisits = 256;
  struct Piece {
    const Loader* loader;
    u8 *top, *end;
  };
  static thread_local Piece pieces[2];
  Piece& piece = pieces[is_boot() ? 0 : 1];
  bytes = align_up(bytes, 8);
  if (piece.loader == this && bytes <= static_cast<size_t>(piece.end - piece.top))
    return std::exchange(piece.top, piece.top + bytes);

  std::lock_guard lock(mutex_);
  // What is left of a piece is lost, so only a thread that keeps coming back to a large loader gets one.
  static thread_local size_t visits = 0;
  bool takes_piece = bytes <= kPieceSize / 16 && defined_.size() >= kManyClasses &&
                     (piece.loader == this || ++visits % kManyVisits == 0);
  auto* memory = static_cast<u8*>(arena_.allocate(takes_piece ? kPieceSize : bytes));
  if (takes_piece) piece = {this, memory + bytes, memory + kPieceSize};
  return memory;
}

Name Loader::copy(Name text) {
  // One more byte, so that the copy can also be read as a C string.
  auto* bytes = static_cast<char*>(allocate(text.size() + 1));
  text.copy(bytes, text.size());
  return {bytes, text.size()};
}

}  // namespace carafe
