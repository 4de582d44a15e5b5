// Turning a compiled frame into interpreted ones: reading its values, making its virtual objects, and laying them out.
#include "compiler/vm/compiled_method.h"
#include "cpu/x86_64/adapters.h"
#include "heap/barrier.h"
#include "interpreter/frame.h"
#include "runtime/allocation.h"
#include "runtime/monitors.h"

namespace carafe::compiler {

class Deoptimization {
 public:
  Deoptimization(const CompiledMethod& code, Frame frame, const Site& site, Object* exception)
      : code_(code), frame_(frame) {
    StreamReader stream(code.sites_, site.details);
    details_ = SiteDetails(stream);
    CHECK(details_.state != 0);
    values_.push_back({Type::Reference, address_of(exception)});
    values_.push_back({exception != nullptr ? Type::Void : details_.result,
                       SavedRegisters::below(frame.link()).result(details_.result)});
    for (u32 at = details_.state; at != 0; at = states_.back().saved.outer) read_state(StreamReader(code.sites_, at));
    if (details_.objects != 0) read_objects(StreamReader(code.sites_, details_.objects));
  }

  /// If there is no memory for them, the frame is given up with an OutOfMemoryError.
  bool make_objects(Thread& thread) {
    if (objects_.empty()) return true;
    frame_.pc() = code_.start + SiteTable::kEmptiedPc;
    HandleMark mark(thread);
    for (Value& value : values_) {
      if (value.kind == Type::Reference && !value.is_virtual)
        value.handle = thread.handle(pointer_at<Object>(value.bits));
    }
    bool has_all = std::ranges::all_of(objects_, [&](Made& object) { return allocate(thread, object).ok(); });
    for (Value& value : values_)
      value.bits = value.kind == Type::Reference ? address_of(object_for(value)) : value.bits;
    for (const State& state : states_) {
      size_t first_monitor = state.first + state.saved.local_count + state.saved.operand_count;
      for (const Value& value : std::span(values_).subspan(first_monitor, state.saved.monitor_count)) {
        if (has_all && value.is_virtual) CHECK(monitor_try_enter(thread, pointer_at<Object>(value.bits)));
        if (!has_all && !value.is_virtual) (void)monitor_exit(thread, pointer_at<Object>(value.bits));
      }
    }
    if (has_all) std::ranges::for_each(objects_, [&](const Made& object) { fill(object); });
    return has_all;
  }

  const Resumption* lay_out() const {
    using namespace interpreter;
    // A loop's code runs on top of the interpreted frame that it took over, which is now used again.
    const Address top = code_.loop ? frame_.at<Address>(0) : frame_.fp();
    static thread_local std::vector<u64> image;  // highest address first, until the end
    static thread_local Resumption resumption;
    image.clear();
    resumption = {};
    resumption.result = values_[kException].bits;
    for (size_t depth = states_.size(); depth-- > 0;) {
      const SavedState& state = states_[depth].saved;
      const Value* next = &values_[states_[depth].first];
      const Method& interpreted = *code_.method_of(state.scope);
      if (resumption.fp != 0) image.insert(image.end(), {resumption.pc, resumption.fp});
      const size_t base = image.size();
      resumption.fp = top - 8 * base;
      auto at = [&](int offset) -> u64& { return image[base - offset / 8 - 1]; };
      image.resize(base - stack_top(interpreted, static_cast<int>(state.operand_count)) / 8);
      auto fill_slots = [&](u32 count, auto&& offset_of) {
        for (int i = 0; i < static_cast<int>(count); i++, next++) {
          if (next->kind != Type::Void) at(offset_of(i + slots_of(next->kind) - 1)) = next->bits;
        }
      };
      fill_slots(state.local_count, local_offset);
      fill_slots(state.operand_count, [&](int i) { return operand_offset(interpreted, i); });
      fill_slots(state.monitor_count, [&](int i) { return monitor_offset(interpreted, i); });

      Instruction instruction({interpreted.bytecode, interpreted.info->code_length}, state.bci);
      bool is_after = state.resume == Resume::After;
      bool throws = depth == 0 && (values_[kException].bits != 0 || state.resume == Resume::Throw);
      if (state.resume == Resume::Throw) resumption.result = at(operand_offset(interpreted, 0));
      resumption.pc = throws                                    ? resume_points.throw_exception
                      : !is_after || !instruction.has(kInvokes) ? resume_points.execute
                      : instruction.length() == 3               ? resume_points.after_call_3
                                                                : resume_points.after_call_5;
      bool skips = is_after && resumption.pc == resume_points.execute;
      at(kMethodOffset) = address_of(&interpreted);
      at(kInstructionOffset) = address_of(interpreted.bytecode + (skips ? instruction.next() : state.bci));
      at(kStackTopOffset) = stack_top(interpreted, static_cast<int>(state.operand_count));
      at(kResolvedOffset) = address_of(interpreted.holder->resolved.get());
    }
    if (resumption.pc != resume_points.throw_exception) resumption.result = values_[kResult].bits;
    resumption.unused_result_bytes = unused_result_bytes(details_.result);
    std::ranges::reverse(image);
    resumption.words = image.data();
    resumption.word_count = image.size();
    resumption.bottom = top - 8 * image.size();
    return &resumption;
  }

 private:
  static constexpr size_t kException = 0, kResult = 1;

  struct Value {
    Type kind;
    u64 bits;
    bool is_virtual = false;
    u32 number = 0;  // of a virtual object
    u32 offset = 0;  // of a field, with its type
    Type type = Type::Void;
    Handle<> handle{};
  };
  struct State {
    SavedState saved;
    size_t first;  // of its values
  };
  struct Made {
    SavedObject saved;
    size_t first;
    Handle<> handle{};
  };

  u64 bits_of(const SavedValue& value) const {
    switch (value.where) {
      case SavedValue::Where::Register: return SavedRegisters::below(frame_.link()).values[value.detail];
      case SavedValue::Where::Slot:
        return size_of(value.kind) == 4 && value.kind != Type::Reference ? frame_.at<u32>(value.detail)
                                                                         : frame_.at<u64>(value.detail);
      case SavedValue::Where::Object: {
        const std::vector<ObjectSlot>& slots = code_.sites_.objects;
        return address_of(
            *code_.roots_[std::ranges::find(slots, static_cast<ObjectSlot>(value.detail)) - slots.begin()]);
      }
      default: return static_cast<u64>(value.detail);
    }
  }

  Value& read_value(StreamReader& stream) {
    SavedValue saved = stream.value();
    return values_.emplace_back(
        Value{saved.kind, bits_of(saved), saved.where == SavedValue::Where::Virtual, static_cast<u32>(saved.detail)});
  }

  void read_state(StreamReader stream) {
    const SavedState& saved = states_.emplace_back(State{SavedState(stream), values_.size()}).saved;
    for (u32 left = saved.local_count + saved.operand_count + saved.monitor_count; left > 0; left--) read_value(stream);
  }

  void read_objects(StreamReader stream) {
    for (i64 objects = stream.number(); objects > 0; objects--) {
      for (u32 left = objects_.emplace_back(Made{SavedObject(stream), values_.size()}).saved.field_count; left > 0;
           left--) {
        auto offset = static_cast<u32>(stream.number());
        auto type = static_cast<Type>(stream.number());
        Value& value = read_value(stream);
        value.offset = offset;
        value.type = type;
      }
    }
  }

  bool has_been_made(const Made& object) const {
    return object.saved.field_count == 1 && values_[object.first].offset == VirtualObject::kItself;
  }

  Result<void> allocate(Thread& thread, Made& object) {
    if (has_been_made(object)) return {};
    Class* klass = code_.classes_[object.saved.klass];
    Object* made = klass->is_array() ? TRY(allocate_array(thread, klass, object.saved.length))
                                     : TRY(allocate_instance(thread, klass));
    object.handle = thread.handle(made);
    return {};
  }

  Object* object_for(const Value& value) const {
    if (!value.is_virtual) return value.handle.get();
    const Made& object = *std::ranges::find(objects_, value.number, [](const Made& each) { return each.saved.number; });
    return has_been_made(object) ? object_for(values_[object.first]) : object.handle.get();
  }

  void fill(const Made& object) const {
    if (has_been_made(object)) return;
    for (const Value& field : std::span(values_).subspan(object.first, object.saved.field_count)) {
      if (field.type == Type::Reference) {
        heap::store(object.handle.get()->at<HeapRef>(field.offset), pointer_at<Object>(field.bits));
      } else {
        std::memcpy(&object.handle.get()->at<u8>(field.offset), &field.bits, size_of(field.type));
      }
    }
  }

  const CompiledMethod& code_;
  Frame frame_;
  SiteDetails details_;
  std::vector<Value> values_;
  std::vector<State> states_;  // innermost first
  std::vector<Made> objects_;
};

const Resumption* CompiledMethod::deoptimize(Thread& thread, Frame frame, const Site& site, Object* exception) const {
  Deoptimization deoptimization(*this, frame, site, exception);
  return deoptimization.make_objects(thread) ? deoptimization.lay_out() : nullptr;
}

}  // namespace carafe::compiler
