#include "model/class_builder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "model/field_layout.h"
#include "model/loader.h"
#include "model/resolved.h"
#include "os/memory.h"

namespace carafe {
namespace {

/// The classes of the library that the VM lays out in its own way.
struct SpecialClass {
  Name name;
  u32 injected_bytes = 0;
  Layout layout = Layout::Instance;
  ReferenceStrength strength = ReferenceStrength::Strong;
  bool injects_references = false;
};

constexpr SpecialClass kSpecialClasses[] = {
    {"java/lang/Class", sizeof(Low<Class>), Layout::Mirror},
    {"java/lang/ClassLoader", sizeof(Loader*)},
    {"java/lang/Module", sizeof(Module*)},
    {"java/lang/invoke/MemberName", sizeof(CallTarget)},
    {"java/lang/invoke/ResolvedMethodName", sizeof(Low<Method>)},
    {"java/lang/ref/Reference", 0, Layout::Reference},
    {"jdk/internal/vm/StackChunk", 2 * sizeof(HeapRef), Layout::Instance, ReferenceStrength::Strong, true},
    {"java/lang/ref/SoftReference", 0, Layout::Reference, ReferenceStrength::Soft},
    {"java/lang/ref/WeakReference", 0, Layout::Reference, ReferenceStrength::Weak},
    {"java/lang/ref/FinalReference", 0, Layout::Reference, ReferenceStrength::Final},
    {"java/lang/ref/PhantomReference", 0, Layout::Reference, ReferenceStrength::Phantom},
};

template <class T>
std::span<T> copy_into(ClassGroup& group, std::span<const T> values) {
  std::span<T> copy = group.array<T>(values.size());
  std::ranges::copy(values, copy.begin());
  return copy;
}

Class* allocate_class(Loader& loader, ClassGroup& group, std::span<const Low<Method>> vtable) {
  auto* klass = new (group.allocate(Class::vtable_offset(vtable.size()))) Class();
  klass->loader = &loader;
  klass->group = &group;
  klass->type = Type::Reference;
  klass->vtable_length = vtable.size();
  std::ranges::copy(vtable, klass->vtable().begin());
  klass->mirror_root = group.roots.add(nullptr);
  if (!group.is_permanent && group.keeper == nullptr) group.keeper = klass->mirror_root;
  klass->keeper = group.keeper;
  return klass;
}

void fill_display(Class& klass, const Class* supertype, bool may_join) {
  u32 depth = 0;
  if (supertype != nullptr) {
    std::ranges::copy(supertype->display, klass.display);
    depth = supertype->depth + 1;
  }
  klass.depth = may_join && depth < Class::kDisplaySize ? depth : Class::kNotInDisplay;
  if (klass.depth != Class::kNotInDisplay) klass.display[depth] = &klass;
}

void fill_interfaces(Class& klass, std::span<Class* const> direct) {
  klass.direct_interfaces = copy_into<Class*>(*klass.group, direct);
  size_t most = klass.super != nullptr ? klass.super->interfaces.size() : 0;
  for (Class* interface : direct) most += 1 + interface->interfaces.size();

  std::vector<Class*> all;
  all.reserve(most);
  if (klass.super != nullptr) all.assign(klass.super->interfaces.begin(), klass.super->interfaces.end());
  auto add = [&](Class* interface) {
    if (std::ranges::find(all, interface) == all.end()) all.push_back(interface);
  };
  for (Class* interface : direct) {
    add(interface);
    std::ranges::for_each(interface->interfaces, add);
  }
  klass.interfaces =
      direct.empty() && klass.super != nullptr ? klass.super->interfaces : copy_into<Class*>(*klass.group, all);

  std::span<InterfaceEntry> table = klass.group->array<InterfaceEntry>(std::bit_ceil(2 * all.size() + 1));
  klass.interface_table = table.data();
  klass.interface_mask = table.size_bytes() - sizeof(InterfaceEntry);
  for (Class* interface : all) {
    size_t at = interface->interface_hash / sizeof(InterfaceEntry);
    while (table[at & (table.size() - 1)].interface != nullptr) at++;
    table[at & (table.size() - 1)] = {interface, unselected_methods()};
  }
}

void fill_members(Class& klass, std::span<Method> methods) {
  ClassGroup& group = *klass.group;
  std::span<const FieldInfo> field_infos = klass.file.fields();
  klass.fields = group.array<Field>(field_infos.size());
  for (size_t i = 0; i < field_infos.size(); i++) {
    klass.fields[i] = {&field_infos[i], &klass, 0, type_of(klass.file.utf8(field_infos[i].descriptor)[0])};
  }
  klass.methods = methods;
  for (size_t i = 0; i < methods.size(); i++) {
    const MethodInfo& info = klass.file.methods()[i];
    Method& method = methods[i];
    method.info = &info;
    method.holder = &klass;
    method.flags = info.flags;
    method.bytecode = info.code != 0 ? klass.file.code(info).data() : nullptr;
    method.max_locals = std::max<u16>(info.max_locals, info.argument_slots);
    method.max_stack = info.max_stack;
    method.monitor_slots = info.monitor_enters + (method.is(kSynchronized) ? 1 : 0);
    method.argument_slots = info.argument_slots;
    method.result = info.result;
    if (klass.is_interface() && !method.is(kAbstract) && !method.is(kStatic)) klass.has_default_methods = true;
  }
}

std::span<u16> make_method_table(const ClassParts& parts) {
  std::span<const MethodInfo> infos = parts.file.methods();
  if (infos.empty()) return {};
  std::span<u16> table = parts.group->array<u16>(std::bit_ceil(infos.size() * 3 / 2 + 1));
  for (size_t i = 0; i < infos.size(); i++) {
    size_t at = infos[i].key;
    while (table[at & (table.size() - 1)] != 0) at++;
    table[at & (table.size() - 1)] = i + 1;
  }
  return table;
}

/// An entry's earlier occupants count too, which is the transitive case of JVMS 5.4.5.
bool overrides_entry(const Class& klass, u32 index) {
  for (Class* ancestor = klass.super; ancestor != nullptr && index < ancestor->vtable_length;
       ancestor = ancestor->super) {
    if (can_override_directly(&klass, ancestor->vtable()[index])) return true;
  }
  return false;
}

/// Interface methods get no entries: a call that resolves to one goes through the table of interfaces.
std::vector<Low<Method>> make_vtable(const Class& draft) {
  std::vector<Low<Method>> vtable;
  if (draft.super != nullptr) vtable.assign(draft.super->vtable().begin(), draft.super->vtable().end());
  for (Method& method : draft.methods) method.vtable_index = Method::kNoVtableIndex;
  if (draft.is_interface()) return vtable;

  std::span<const MethodInfo> infos = draft.file.methods();
  for (u32 index = 0; index < vtable.size(); index++) {
    Method* inherited = vtable[index];
    // The key alone rules out nearly all, without touching the names.
    u32 key = inherited->info->key;
    size_t mask = draft.method_table.size() - 1;
    bool may_match = false;
    for (size_t at = key & mask; !infos.empty() && draft.method_table[at] != 0; at = (at + 1) & mask) {
      may_match |= infos[draft.method_table[at] - 1].key == key;
    }
    Method* own = may_match ? draft.find_method(inherited->name(), inherited->descriptor(), key) : nullptr;
    if (own == nullptr) continue;
    u16 own_flags = infos[own - draft.methods.data()].flags;
    if ((own_flags & (kStatic | kPrivate)) != 0 || !overrides_entry(draft, index)) continue;
    vtable[index] = own;
    // A method shares the entry only if whatever overrides the entry also overrides the method.
    if ((own_flags & (kPublic | kProtected)) != 0 || (inherited->flags & (kPublic | kProtected)) == 0)
      own->vtable_index = index;
  }
  for (size_t i = 0; i < infos.size(); i++) {
    Method& method = draft.methods[i];
    bool is_virtual = (infos[i].flags & (kStatic | kPrivate | kFinal)) == 0 && !draft.is(kFinal) &&
                      draft.file.utf8(infos[i].name)[0] != '<';
    if (!is_virtual || method.vtable_index != Method::kNoVtableIndex) continue;
    method.vtable_index = vtable.size();
    vtable.emplace_back(&method);
  }
  return vtable;
}

/// The finalizers of Object and Enum, like any that only returns, need not run.
bool has_finalizer(const Class& klass) {
  static const u32 key = member_key("finalize", "()V");
  Method* own = klass.find_method("finalize", "()V", key);
  if (own == nullptr || own->is(kStatic)) return klass.super != nullptr && klass.super->has_finalizer;
  return flags.finalization && own->info->code_length != 1;
}

}  // namespace

bool can_override_directly(const Class* klass, const Method* inherited) {
  if (inherited->is(kPublic) || inherited->is(kProtected)) return true;
  return !inherited->is(kPrivate) && inherited->holder->package == klass->package;
}

Low<Method>* unselected_methods() {
  static Address table = [] {
    constexpr size_t kBytes = kMostInterfaceMethods * sizeof(Low<Method>);
    Address start = os::reserve_low(kBytes);
    CHECK(start != 0 && os::commit(start, kBytes));
    return start;
  }();
  return pointer_at<Low<Method>>(table);
}

Class* build_class(const ClassParts& parts) {
  Loader& loader = *parts.loader;
  ClassGroup& group = *parts.group;
  // The vtable is part of the class, so it is worked out on a draft before the class can be allocated.
  Class draft{};
  draft.file = parts.file;
  draft.flags = parts.file.index().flags;
  draft.super = parts.super;
  draft.package = loader.package(package_of(parts.name));
  draft.methods = group.array<Method>(parts.file.methods().size());
  draft.method_table = make_method_table(parts);

  Class& klass = *allocate_class(loader, group, make_vtable(draft));
  klass.name = parts.name;
  klass.file = draft.file;
  klass.flags = draft.flags;
  klass.super = draft.super;
  klass.package = draft.package;
  klass.method_table = draft.method_table;
  klass.is_hidden = parts.is_hidden;
  klass.resolved = group.array<Low<void>>(parts.file.index().constant_count).data();
  klass.interface_hash = (hash_of(parts.name) >> 4) * sizeof(InterfaceEntry) & INT32_MAX;
  fill_display(klass, parts.super, !klass.is_interface());
  fill_interfaces(klass, parts.interfaces);
  fill_members(klass, draft.methods);

  u32 injected_bytes = 0;
  bool injects_references = false;
  if (parts.super != nullptr) {
    klass.layout = parts.super->layout;
    klass.strength = parts.super->strength;
    klass.is_record = parts.super->name == "java/lang/Record" && klass.is(kFinal) && klass.file.attribute("Record");
  }
  for (const SpecialClass& special : kSpecialClasses) {
    if (!loader.is_boot() || special.name != parts.name) continue;
    injected_bytes = special.injected_bytes;
    injects_references = special.injects_references;
    klass.layout = special.layout;
    klass.strength = special.strength;
  }
  klass.has_finalizer = has_finalizer(klass);
  klass.is_cloneable = std::ranges::any_of(klass.interfaces, [](Class* c) { return c->name == "java/lang/Cloneable"; });
  lay_out_instance(klass, injected_bytes, injects_references);
  return &klass;
}

Class* build_edition(Class& klass, ClassFile file) {
  Loader& loader = *klass.loader;
  size_t bytes = Class::vtable_offset(klass.vtable_length);
  Class& edition = *static_cast<Class*>(std::memcpy(loader.allocate(bytes), static_cast<void*>(&klass), bytes));
  edition.original = &klass;
  edition.newest = nullptr;
  edition.before_retransformation = nullptr;
  edition.failures = nullptr;
  edition.known_content_hash = 0;
  edition.file = file;
  edition.resolved = loader.array<Low<void>>(file.index().constant_count).data();
  fill_members(edition, loader.array<Method>(klass.methods.size()));
  for (Method& method : edition.methods) method.vtable_index = klass.methods[method.slot()].vtable_index;
  return &edition;
}

Class* build_array_class(Class* component, Class* supertype, Class* object, std::span<Class* const> interfaces) {
  Class& klass = *allocate_class(*component->loader, *component->group, object->vtable());
  klass.name = component->group->copy('[' + component->descriptor());
  klass.layout = component->is_primitive() ? Layout::PrimitiveArray : Layout::ObjectArray;
  klass.type = component->is_primitive() ? component->type : Type::Reference;
  klass.flags = (component->flags & kPublic) | kFinal | kAbstract;
  klass.state = ClassState::Initialized;
  klass.is_cloneable = true;
  klass.component = component;
  klass.package = component->package;
  klass.super = object;
  fill_display(klass, supertype, component->depth != Class::kNotInDisplay);
  fill_interfaces(klass, interfaces);
  return &klass;
}

Class* build_primitive_class(Type type, Name keyword) {
  Class& klass = *allocate_class(Loader::boot(), Loader::boot(), {});
  klass.name = keyword;
  klass.layout = Layout::Primitive;
  klass.type = type;
  klass.flags = kPublic | kFinal | kAbstract;
  klass.state = ClassState::Initialized;
  klass.package = Loader::boot().package("java/lang");
  fill_display(klass, nullptr, true);
  fill_interfaces(klass, {});
  return &klass;
}

}  // namespace carafe
