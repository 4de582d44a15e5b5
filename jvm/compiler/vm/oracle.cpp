#include "compiler/vm/oracle.h"

#include <algorithm>

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "compiler/backend/stubs.h"
#include "compiler/vm/class_names.h"
#include "compiler/vm/code_registry.h"
#include "compiler/vm/early_resolution.h"
#include "compiler/vm/hierarchy.h"
#include "compiler/vm/profile.h"
#include "model/loader.h"
#include "runtime/class_loading.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/known.h"
#include "runtime/resolution.h"

namespace carafe::compiler {
namespace {

bool is_leaf(const Class* klass) {
  if (klass->layout == Layout::ObjectArray) return is_leaf(klass->component);
  return !klass->has_file() || klass->is(kFinal);
}

/// The class library never changes the final fields of these packages, and lets nobody else, but for System's streams.
bool is_constant(const Field& field) {
  const Class* holder = field.holder;
  if (!field.is(kFinal)) return false;
  if (!holder->loader->is_boot()) return field.is_trusted_final();
  constexpr Name kTrusted[] = {"java/lang", "java/lang/invoke", "java/lang/reflect", "jdk/internal/reflect",
                               "jdk/internal/foreign"};
  if (holder->name == "java/lang/System" && field.is(kPublic)) return false;
  if (field.is_trusted_final() || std::ranges::count(kTrusted, package_of(holder->name)) != 0) return true;
  return holder->name.starts_with("java/util/concurrent/atomic/") && holder->name.ends_with("FieldUpdaterImpl");
}

/// Whether an object's primitive fields say only how the library or the program is put together. Any other value may
/// be a secret, or differ from run to run.
bool may_be_stored(Object* object, Type type) {
  const Class* klass = object->klass();
  if (klass == known::mirror_class) {
    const Class* holder = class_of_mirror(object);
    return type == Type::Boolean ||
           (holder->is_trusted && !holder->is_hidden && holder->name != "java/util/ImmutableCollections");
  }
  return klass->package->name == "java/lang/invoke" && !klass->name.starts_with("java/lang/invoke/BoundMethodHandle");
}

Usage usage_of(Method& method) {
  if (const CompiledMethod* code = code_of(method)) return {code->size, true, true, code->level == Level::Full};
  u32 state = method.compiler_state;
  bool is_untouched = state == 0 && method.profile == nullptr &&
                      std::atomic_ref(method.budget).load(std::memory_order_relaxed) == hooks.first_budget;
  return {0, !is_untouched, state >= method_state::kOneHeat, false};
}

}  // namespace

bool is_compilable(const Method& method) {
  constexpr u32 kLongestMethod = 20'000;
  constexpr u32 kMostSlots = 1000;  // so that deoptimizing fits in a thread's reserve of stack
  if (method.is(kNative) || method.is(kAbstract) || !method.holder->is_linked() || method.is_replaced()) return false;
  if (method.info->code_length > kLongestMethod || method.max_locals + method.max_stack > kMostSlots) return false;
  // The interpreter has its own code for this one.
  return method.holder->super != nullptr || !method.is_constructor();
}

VmOracle::~VmOracle() { forget_slots_from(1); }

void VmOracle::forget_slots_from(size_t first) {
  for (; slots_.size() > first; slots_.pop_back()) {
    const Entry& entry = slots_.back();
    if (entry.strong_twin == nullptr) continue;
    strong_roots().remove(entry.strong_twin);
    code_roots().remove(pointer_at<Object*>(entry.address));
  }
}

std::vector<Low<Object*>> VmOracle::take_roots() {
  std::vector<Low<Object*>> roots;
  for (Entry& entry : slots_) {
    if (!entry.is_kept || entry.strong_twin == nullptr) continue;
    strong_roots().remove(std::exchange(entry.strong_twin, nullptr));
    roots.emplace_back(pointer_at<Object*>(entry.address));
  }
  for (const auto& [keeper, hold] : held_) roots.emplace_back(code_roots().add(*keeper));
  return roots;
}

bool VmOracle::counts_as_initialized(const Class* klass) const {
  if (!klass->is_initialized() || !is_for_first_call_) return klass->is_initialized();
  const Class* holder = subject_.holder->identity();
  return klass->initialization_ended <= std::max(start_up_ended, holder->initialization_ended) ||
         (!holder->is_initialized() && klass->initialization_ended < holder->initialization_began) || is_inert(klass);
}

u16 VmOracle::slot_of(Address metadata, const Class* owner) {
  auto found = std::ranges::find(slots_, metadata, &Entry::address);
  if (found != slots_.end()) return static_cast<u16>(found - slots_.begin());
  if (owner->keeper != nullptr &&
      std::ranges::count(held_, owner->keeper.get(), &decltype(held_)::value_type::first) == 0)
    held_.emplace_back(owner->keeper, *owner->group);
  slots_.push_back({metadata});
  return static_cast<u16>(slots_.size() - 1);
}

ObjectSlot VmOracle::slot_of(Object* object, Root root) {
  if (object == nullptr) return ObjectSlot::None;
  auto found = std::ranges::find_if(
      slots_, [&](const Entry& entry) { return entry.is_object && *pointer_at<Object*>(entry.address) == object; });
  if (found != slots_.end()) return static_cast<ObjectSlot>(found - slots_.begin());
  slots_.push_back({address_of(root != nullptr ? root : code_roots().add(object)), true, false,
                    root != nullptr ? nullptr : strong_roots().add(object)});
  return static_cast<ObjectSlot>(slots_.size() - 1);
}

ObjectSlot VmOracle::slot_of_root(Root root) {
  if (root == nullptr) return ObjectSlot::None;
  return slot_of(*root, root);
}

Answer VmOracle::answer(Query query) {
  using enum Question;
  RunningScope running(thread_);
  Address subject = address_at(query.slot);
  switch (query.question) {
    case Subject: return Answer::of(slot_of(&subject_));
    case Cpu: return Answer::of(describe_cpu());
    case KnownClass: return Answer::of(slot_of(query.argument == 0 ? known::object_class : known::mirror_class));
    case KnownOffset: return Answer::of(query.argument == 0 ? special_offsets.mirror_class : special_offsets.referent);
    case PrimitiveArray: return Answer::of(slot_of(known::primitive_array_class(static_cast<Type>(query.argument))));
    case NamedClass: {
      size_t i = query.argument - 1;
      return Answer::of(slot_of(i < named_.size() ? named_[i].first
                                                  : find_by_lasting_name(class_names[i], *subject_.holder->loader)));
    }
    case AboutMethod:
    case UsageOf:
    case ProfileCell:
    case HasTrapped:
    case SeenName:
    case FieldAt:
    case CallSiteAt: return about_method(pointer_at<Method>(subject), query);
    default: break;
  }
  if (!slots_[query.slot].is_object) return about_class(pointer_at<Class>(subject), query);
  return about_object(*pointer_at<Object*>(subject), query);
}

Answer VmOracle::about_class(Class* klass, Query query) {
  using enum Question;
  auto method = [&] { return pointer_at<Method>(address_at(query.argument)); };
  switch (query.question) {
    case ArrayOf: return Answer::of(slot_of(klass->array_class.acquire()));
    case AboutClass:
      return Answer::of(ClassFacts{
          .instance_size = klass->instance_size,
          .component = slot_of(klass->layout == Layout::ObjectArray ? klass->component.get() : nullptr),
          .element = klass->is_array() ? klass->type : Type::Void,
          .depth = klass->depth,
          .is_interface = klass->is_interface(),
          .is_primitive = klass->is_primitive(),
          .is_leaf = is_leaf(klass),
          .is_allocatable =
              klass->has_file() && !klass->is(kAbstract) && !klass->is_interface() && klass != known::mirror_class,
          .has_finalizer = klass->has_finalizer});
    case IsInitialized: return Answer::of(counts_as_initialized(klass));
    case IsSubtype: return Answer::of(klass->is_subtype_of(pointer_at<Class>(address_at(query.argument))));
    case DeclaredClass: {
      Bytes rest = edition_of(klass)->file.bytes().subspan(query.argument);
      Name descriptor = first_descriptor({reinterpret_cast<const char*>(rest.data()), rest.size()});
      Class* found = find_loaded_class(*klass->loader, class_name_of(descriptor));
      return Answer::of(slot_of(found == nullptr || found->element()->is_interface() ? nullptr : found));
    }
    case Mirror: return Answer::of(slot_of_root(klass->mirror_root));
    case Selected: return Answer::of(slot_of(selected_method(klass, method())));
    case ClassAt: return Answer::of(slot_of(foresee_class(edition_of(klass), query.argument)));
    case CallAt: return Answer::of(call_at(edition_of(klass), query.argument, static_cast<Op>(query.detail)));
    case ConstantAt: {
      auto* constant = edition_of(klass)->resolved_at<ResolvedConstant>(query.argument);
      if (constant == nullptr || (is_for_later_runs_ && constant->type != Type::Reference))
        return Answer::of(ValueFacts{});
      if (constant->type != Type::Reference)
        return Answer::of(ValueFacts{static_cast<i64>(constant->bits), ObjectSlot::None, true});
      return Answer::of(ValueFacts{0, slot_of_root(constant->root()), true});
    }
    case OnlyTarget: return Answer::of(slot_of(only_target(klass, method())));
    case OnlyImplementor: return Answer::of(slot_of(only_implementor(klass)));
    case HasNoFinalizers: return Answer::of(has_no_finalizers(klass));
    default: UNREACHABLE();
  }
}

Answer VmOracle::about_method(Method* method, Query query) {
  switch (query.question) {
    case Question::AboutMethod: {
      bool is_own = method->polymorphic == Polymorphic::No;
      // One compilation reads one edition of a class.
      bool is_at_hand = is_own && edition_of(method->holder->identity()) == method->holder;
      return Answer::of(MethodFacts{slot_of(method->holder->identity()), static_cast<u16>(is_own ? method->slot() : 0),
                                    method->holder->loader->is_boot(), is_at_hand && is_compilable(*method),
                                    method->polymorphic});
    }
    case Question::UsageOf: return Answer::of(usage_of(*method));
    case Question::ProfileCell:
    case Question::HasTrapped:
    case Question::SeenName: {
      Profile* profile = Profile::find(*method);
      if (profile == nullptr) return {};
      if (query.question == Question::HasTrapped) return Answer::of(profile->has_trapped(query.argument));
      u32 cell = profile->cells()[query.argument];
      return Answer::of(query.question == Question::SeenName && cell != 0 ? name_of(pointer_at<Class>(cell)) : cell);
    }
    case Question::FieldAt: return Answer::of(field_at(method, query.argument, static_cast<Op>(query.detail)));
    default: {
      ResolvedCall* call = find_call_site(method, query.argument);
      return Answer::of(call != nullptr ? describe(*call, nullptr) : CallFacts{});
    }
  }
}

u32 VmOracle::name_of(Class* klass) {
  auto number = std::ranges::find(named_, klass, &decltype(named_)::value_type::first) - named_.begin();
  if (number == std::ssize(named_)) {
    named_.emplace_back(klass, *klass->group);
    class_names.push_back(lasting_name_of(*klass));
  }
  return static_cast<u32>(number + 1);
}

Answer VmOracle::about_object(Object* object, Query query) {
  using enum Question;
  Class* klass = object->klass();
  switch (query.question) {
    case ClassOf: return Answer::of(slot_of(klass));
    case Mirrored: return Answer::of(slot_of(klass == known::mirror_class ? class_of_mirror(object) : nullptr));
    case FieldValue: return Answer::of(value_at(object, query.argument, static_cast<Type>(query.detail)));
    case LengthOf:
      if (is_for_later_runs_ && klass->layout != Layout::ObjectArray) return Answer::of(-1);
      return Answer::of(klass->is_array() ? static_cast<Array*>(object)->length() : 0);
    case ElementValue:
      if (!klass->is_array() || query.argument >= static_cast<u32>(static_cast<Array*>(object)->length()))
        return Answer::of(ValueFacts{});
      return Answer::of(
          value_at(object, Array::elements_offset(klass->type) + (size_t{query.argument} << size_shift_of(klass->type)),
                   klass->type));
    case HandleTarget: {
      if (!klass->is_subtype_of(known::method_handle_class)) return Answer::of(MethodSlot::None);
      Object* entry = known::lambda_form_entry.get(known::method_handle_form.get(object));
      return Answer::of(slot_of(entry != nullptr ? known::member_target(entry).method.get() : nullptr));
    }
    case MemberTarget:
      return Answer::of(klass == known::member_name_class ? describe(known::member_target(object)) : Callee{});
    case CallSiteTarget: return Answer::of(slot_of(trusts_call_sites_ ? call_site_target(object) : nullptr));
    default: UNREACHABLE();
  }
}

ValueFacts VmOracle::value_at(Object* object, size_t offset, Type type) {
  if (is_for_later_runs_ && type != Type::Reference && !may_be_stored(object, type)) return {};
  switch (type) {
    case Type::Reference: return {0, slot_of(object->at<HeapRef>(offset).get()), true};
    case Type::Boolean: return {object->at<u8>(offset), ObjectSlot::None, true};
    case Type::Byte: return {object->at<i8>(offset), ObjectSlot::None, true};
    case Type::Char: return {object->at<u16>(offset), ObjectSlot::None, true};
    case Type::Short: return {object->at<i16>(offset), ObjectSlot::None, true};
    default: return {size_of(type) == 4 ? object->at<i32>(offset) : object->at<i64>(offset), ObjectSlot::None, true};
  }
}

Callee VmOracle::describe(const CallTarget& target) {
  if (target.method == nullptr || target.index > UINT16_MAX) return {};
  CallKind kind = target.dispatch == Dispatch::Virtual     ? CallKind::Virtual
                  : target.dispatch == Dispatch::Interface ? CallKind::Interface
                                                           : CallKind::Direct;
  return {slot_of(target.method.get()), slot_of(target.interface.get()), static_cast<u16>(target.index), kind};
}

CallFacts VmOracle::describe(const ResolvedCall& call, Class* named) {
  return {describe(call.target), slot_of(named), slot_of_root(call.appendix)};
}

CallFacts VmOracle::call_at(Class* from, u32 index, Op op) {
  Class* named = foresee_class(from, from->file.member_class(index));
  auto* resolved = from->resolved_at<ResolvedCall>(index);
  if (resolved != nullptr && resolved->target.dispatch == Dispatch::Appendix) {
    return op == Op::invokevirtual ? describe(*resolved, named) : CallFacts{};
  }
  if (named == nullptr) return {};
  Callee callee = describe(foresee_call(from, index, op));
  if (callee.method == MethodSlot::None) return {};
  return {callee, slot_of(named), ObjectSlot::None};
}

FieldFacts VmOracle::field_at(Method* user, u32 index, Op op) {
  Field* field = foresee_field(user, index, op);
  if (field == nullptr) return {};
  bool is_target = is_call_site_target(*field);
  return {field->offset,        slot_of(field->holder.get()),
          field->is(kVolatile), !is_target && is_constant(*field),
          field->has(kStable),  is_target};
}

}  // namespace carafe::compiler
