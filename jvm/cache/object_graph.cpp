// The record is: the classes, the objects found anew, the other objects' bytes, the interned ones, and the roots.
// In those bytes a class is its number, and a reference is its object's number: 0 for null, then the objects found
// anew.
#include "cache/object_graph.h"

#include <algorithm>
#include <unordered_map>

#include "heap/barrier.h"
#include "model/references.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/initialization.h"
#include "runtime/known.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

namespace carafe::cache {
namespace {

struct Outsider {
  static constexpr u32 kMirror = UINT32_MAX;

  u32 klass;
  u32 field;      // the static's position, or kMirror
  u32 lock_word;  // its hash, if it has one
};

u32 stored_lock_word(Thread& thread, Object* object) {
  if (object->lock_word() == 0) return 0;
  return identity_hash(thread, object) << lock_word::kPayloadShift | lock_word::kHashed;
}

class GraphWriter {
 public:
  GraphWriter(Thread& thread, const GraphRules& rules) : thread_(thread), rules_(rules) {
    for (Class* klass : Loader::boot().defined_classes()) {
      if (!klass->is_initialized() || klass->is_hidden || rules.takes_statics_from_graph(*klass)) continue;
      for (Field& field : klass->fields) {
        if (!field.is(kStatic) || !field.is(kFinal) || field.type != Type::Reference) continue;
        Object* value = slot_at(klass->mirror(), field.offset).get();
        if (value == nullptr || value->klass() == known::string_class || is_instance(value, known::class_loader_class))
          continue;
        // An object's own class is the one least likely to need others initialized first.
        if (constants_.emplace(value, &field); value->klass()->is_subtype_of(klass)) constants_[value] = &field;
      }
    }
  }

  bool write(std::span<Object* const> roots, RecordWriter& record) {
    for (Object* root : roots) reach(root);
    for (size_t i = 0; i < copied_.size(); i++) {
      for_each_kept_slot(copied_[i], copied_[i], [&](HeapRef& slot) { reach(slot.get()); });
    }
    std::vector<Outsider> outsiders;
    for (Object* object : found_anew_) {
      numbers_[object] = outsiders.size() + 1;
      Field* field = object->klass() == known::mirror_class ? nullptr : constants_[object];
      outsiders.push_back({number_of(field != nullptr ? field->holder.get() : class_of_mirror(object)),
                           field != nullptr ? field->slot() : Outsider::kMirror, stored_lock_word(thread_, object)});
    }
    for (size_t i = 0; i < copied_.size(); i++) numbers_[copied_[i]] = 1 + outsiders.size() + i;
    std::vector<u64> words;
    std::vector<u32> interned, root_numbers;
    for (Object* object : copied_) {
      copy(object, words);
      if (object->klass() == known::string_class && is_interned(object)) interned.push_back(numbers_[object]);
    }
    for (Object* root : roots) root_numbers.push_back(numbers_[root]);

    record.put<u32>(classes_.size());
    for (Class* klass : classes_) {
      is_storable_ &= klass->loader->is_boot() && !klass->element()->is_hidden && !klass->is_primitive();
      record.put_all(klass->name);
      record.put(klass->has_file() ? klass->content_hash() : 0);
    }
    record.put_all(outsiders);
    record.put<u32>(copied_.size());
    record.put_all(words);
    record.put_all(interned);
    record.put_all(root_numbers);
    return is_storable_;
  }

 private:
  void reach(Object* object) {
    if (object == nullptr || !numbers_.emplace(object, 0).second) return;
    bool is_outsider = object->klass() == known::mirror_class || constants_.contains(object);
    (is_outsider ? found_anew_ : copied_).push_back(object);
    is_storable_ &= is_outsider || (object->klass()->layout != Layout::Reference && !object->klass()->has_finalizer);
  }

  /// Visits the slots of `image`, which is the object or a copy of it.
  template <class Visitor>
  void for_each_kept_slot(Object* object, Object* image, Visitor visit) const {
    for_each_slot(image, object->klass(), [&](HeapRef& slot) {
      auto is_this = [&](Field* field) {
        return &slot_at(image, field->offset) == &slot && is_instance(object, field->holder);
      };
      if (std::ranges::none_of(rules_.dropped_fields, is_this)) {
        visit(slot);
      } else if (image != object) {
        slot = {};
      }
    });
  }

  void copy(Object* object, std::vector<u64>& words) {
    Class* klass = object->klass();
    size_t start = words.size();
    words.insert(words.end(), &object->at<u64>(0), &object->at<u64>(size_of(object, klass)));
    auto* image = reinterpret_cast<Object*>(&words[start]);
    for_each_kept_slot(object, image, [&](HeapRef& slot) { slot.bits = slot.bits != 0 ? numbers_[slot.get()] : 0; });
    // What the VM adds to loaders and modules is an address of this run.
    for (Class* special : {known::class_loader_class, known::module_class}) {
      if (klass->is_subtype_of(special)) words[start + special->injected_offset / sizeof(u64)] = 0;
    }
    words[start] = u64{stored_lock_word(thread_, object)} << 32 | number_of(klass);
  }

  u32 number_of(Class* klass) {
    size_t number = std::ranges::find(classes_, klass) - classes_.begin();
    if (number == classes_.size()) classes_.push_back(klass);
    return number;
  }

  Thread& thread_;
  const GraphRules& rules_;
  std::unordered_map<Object*, Field*> constants_;
  std::unordered_map<Object*, u32> numbers_;
  std::vector<Object*> found_anew_, copied_;
  std::vector<Class*> classes_;
  bool is_storable_ = true;
};

}  // namespace

bool write_objects(Thread& thread, std::span<Object* const> roots, const GraphRules& rules, RecordWriter& record) {
  NoSafepointScope objects_stay(thread);
  return GraphWriter(thread, rules).write(roots, record);
}

Result<RestoredGraph> read_objects(Thread& thread, RecordReader& record) {
  std::vector<Class*> classes(record.get<u32>());
  for (Class*& klass : classes) {
    klass = TRY(try_load_class(thread, Loader::boot(), record.get_text()));
    if (klass == nullptr || record.get<u64>() != (klass->has_file() ? klass->content_hash() : 0))
      return RestoredGraph();
  }
  std::span<const Outsider> outsiders = record.get_all<Outsider>();
  u32 count = record.get<u32>();
  std::span<const u64> words = record.get_all<u64>();
  std::span<const u32> interned = record.get_all<u32>(), root_numbers = record.get_all<u32>();
  for (const Outsider& outsider : outsiders) {
    if (outsider.field != Outsider::kMirror) TRY(initialize_class(thread, classes[outsider.klass]));
  }
  RestoredGraph graph;
  auto roots =
      thread.handle(TRY(allocate_object_array(thread, known::object_class, static_cast<i32>(root_numbers.size()))));

  NoSafepointScope objects_stay(thread);
  std::vector<HeapRef> objects = {{}};
  objects.reserve(1 + outsiders.size() + count);
  for (const Outsider& outsider : outsiders) {
    Class* klass = classes[outsider.klass];
    Object* object = klass->mirror();
    if (outsider.field != Outsider::kMirror) object = slot_at(object, klass->fields[outsider.field].offset).get();
    u32 found = 0;
    bool has_its_hash = outsider.lock_word == 0 ||
                        object->lock_word().compare_exchange_strong(found, outsider.lock_word) ||
                        found == outsider.lock_word;
    if (!has_its_hash) return graph;
    objects.push_back(HeapRef::to(object));
  }
  // They are all young, so no card needs dirtying. If this stops halfway, they are garbage that nothing reads.
  size_t first = objects.size();
  std::vector<bool> has_instances(classes.size());
  for (const u64* image = words.data(); image != words.data() + words.size();) {
    has_instances[static_cast<u32>(*image)] = true;
    Class* klass = classes[static_cast<u32>(*image)];
    size_t bytes = size_of(pointer_at<Object>(address_of(image)), klass);
    Object* object = allocate_without_collecting(thread, bytes);
    if (object == nullptr) return graph;
    std::memcpy(static_cast<void*>(object), image, bytes);
    object->set_class(klass);
    objects.push_back(HeapRef::to(object));
    image += bytes / sizeof(u64);
  }
  std::vector<HeapRef> made(objects.begin() + static_cast<ptrdiff_t>(first), objects.end());
  auto link = [&](Object* object) {
    for_each_slot(object, object->klass(), [&](HeapRef& slot) { slot = objects[slot.bits]; });
  };
  for (u32 number : interned) {
    link(std::exchange(made[number - first], {}).get());
    objects[number] = HeapRef::to(intern(objects[number].get()));
  }
  for (HeapRef object : made) {
    if (object.bits != 0) link(object.get());
  }
  for (size_t i = 0; i < root_numbers.size(); i++) heap::store(roots.get(), i, objects[root_numbers[i]].get());
  for (size_t i = 0; i < classes.size(); i++) {
    if (has_instances[i]) graph.classes.push_back(classes[i]);
  }
  graph.roots = roots;
  return graph;
}

}  // namespace carafe::cache
