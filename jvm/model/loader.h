// Class loaders, and the packages and modules defined to them. Nothing here reaches a safepoint.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "base/name_table.h"
#include "model/class_group.h"

namespace carafe {

class Class;
class Loader;

/// Guards what modules read and export.
std::mutex& module_mutex();

class Module {
 public:
  bool is_named() const { return !name.empty(); }
  bool can_read(const Module* other) const;

  Loader* loader = nullptr;
  Root object = nullptr;  // the java.lang.Module; null early in start-up
  std::string name, version, location;
  bool is_open = false;
  bool reads_all_unnamed = false;
  std::vector<const Module*> reads;
};

class Package {
 public:
  bool is_exported_to(const Module* other) const;

  Name name;  // with slashes
  Module* module = nullptr;
  bool exported_to_all = false;
  bool exported_to_unnamed = false;
  bool has_classes = false;
  std::vector<const Module*> exported_to;
};

class Loader final : public ClassGroup {
 public:
  static Loader& boot();
  /// `description` is as in messages: `'app'`, or `a.B @1b6d3586`.
  static Loader* create(Object* object, std::string description, bool is_privileged, bool permanent);
  static void for_each(const std::function<void(Loader&)>& action);
  /// With the world stopped: takes dying classes and modules out of the lists of those that stay.
  static void forget_dying();
  ~Loader() override;

  bool is_boot() const { return object_ == nullptr; }
  /// The boot or platform loader, whose classes' VM annotations count.
  bool is_privileged() const { return is_privileged_; }
  /// The java.lang.ClassLoader; null for the boot loader.
  Object* object() const { return is_boot() ? nullptr : *object_; }
  const std::string& description() const { return description_; }

  /// A class that this loader defined or initiated; never an array or a hidden class.
  Class* find_class(Name name) const { return classes_.find(name); }
  /// Returns the class now recorded under its name, which is another if one was first.
  Class* record_class(Class* klass);
  std::vector<Class*> recorded_classes();
  void add_defined(Class* klass);
  /// With hidden classes, without arrays.
  std::vector<Class*> defined_classes();

  Package* find_package(Name name) const { return packages_.find(name); }
  /// Makes it, in the unnamed module, if it is new.
  Package* package(Name name);
  std::vector<Package*> packages();
  Module& unnamed_module() { return unnamed_module_; }
  Module* add_module(Name name);
  Module* find_module(Name name);
  std::vector<Module*> modules();

 private:
  Loader(Object* object, std::string description, bool is_privileged, bool permanent);

  Root object_;
  std::string description_;
  bool is_privileged_;
  Module unnamed_module_;
  NameTable<Class> classes_;
  NameTable<Package> packages_;
  NameTable<Module> modules_;
  std::vector<Class*> defined_;
};

}  // namespace carafe
