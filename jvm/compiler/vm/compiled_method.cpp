#include "compiler/vm/compiled_method.h"

#include "compiler/vm/oracle.h"
#include "cpu/x86_64/adapters.h"
#include "heap/barrier.h"
#include "interpreter/frame.h"
#include "runtime/allocation.h"
#include "runtime/known.h"

namespace carafe::compiler {
namespace {

template <class T>
void add_to_field(Address field, Address amount) {
  T value;
  std::memcpy(&value, pointer_at<T>(field), sizeof value);
  value += static_cast<T>(amount);
  std::memcpy(pointer_at<T>(field), &value, sizeof value);
}

void relocate(Address field, const Relocation& relocation, VmOracle& oracle) {
  using enum Relocation::Kind;
  switch (relocation.kind) {
    case Slot: oracle.keep(relocation.index); return add_to_field<u32>(field, oracle.address_at(relocation.index));
    case ResolvedTable:
      return add_to_field<u32>(
          field, address_of(oracle.edition_of(pointer_at<Class>(oracle.address_at(relocation.index)))->resolved.get()));
    case Bytecode:
      return add_to_field<u32>(field, address_of(pointer_at<Method>(oracle.address_at(relocation.index))->bytecode));
    case CardTable: return add_to_field<u32>(field, address_of(heap::card_table));
    case Stub: return add_to_field<u32>(field, stub_addresses[relocation.index] - (field + sizeof(u32)));
    case Leaf: return add_to_field<u64>(field, address_of_leaf(static_cast<compiler::Leaf>(relocation.index)));
  }
}

}  // namespace

CompiledMethod* CompiledMethod::install(Method& method, std::optional<LoopEntry> loop, MachineCode code,
                                        VmOracle& oracle) {
  std::unique_ptr<CompiledMethod> installed(new CompiledMethod(method, loop, code));
  if (!code_space::allocate(*installed, code.bytes.size())) return nullptr;
  std::memcpy(pointer_at<u8>(installed->start), code.bytes.data(), code.bytes.size());
  for (const Relocation& relocation : code.relocations)
    relocate(installed->start + relocation.offset, relocation, oracle);
  installed->methods_.reserve(installed->sites_.scopes.size());
  for (const InlinedMethod& scope : installed->sites_.scopes) {
    installed->methods_.emplace_back(pointer_at<Method>(oracle.address_at(static_cast<u16>(scope.method))));
  }
  for (ObjectSlot object : installed->sites_.objects) {
    oracle.keep(static_cast<u16>(object));
    installed->roots_.emplace_back(pointer_at<Object*>(oracle.address_at(static_cast<u16>(object))));
  }
  installed->referents_ = oracle.take_roots();
  return installed.release();
}

CompiledMethod::~CompiledMethod() {
  if (start != 0) code_space::free(*this);
  for (Root root : referents_) code_roots().remove(root);
  if (anchor_ != nullptr) code_roots().remove(anchor_);
}

void CompiledMethod::keep_running(Frame /*frame*/, RootVisitor& visitor) {
  is_running = true;
  for (Root root : referents_) visitor.visit_nullable(root);
  if (anchor_ != nullptr) visitor.visit_nullable(anchor_);
}

Result<Root> CompiledMethod::anchor(Thread& thread, Frame /*frame*/) {
  if (Root known = anchor_.acquire(); known != nullptr && *known != nullptr) return known;
  ObjectArray* array = TRY(allocate_object_array(thread, known::object_class, static_cast<i32>(referents_.size())));
  for (size_t i = 0; i < referents_.size(); i++) heap::store(array, i, *referents_[i]);
  static Mutex mutex;
  std::lock_guard lock(mutex);
  if (anchor_ == nullptr) anchor_.release(code_roots().add(nullptr));
  if (*anchor_ == nullptr) RootList::set(anchor_, array);
  return anchor_.get();
}

bool CompiledMethod::has_lost_referent() const {
  return std::ranges::any_of(referents_, [](Root root) { return *root == nullptr; });
}

const Site& CompiledMethod::site_at(Address pc) const {
  const Site* site = sites_.find(static_cast<u32>(pc - start));
  CHECK(site != nullptr);
  return *site;
}

void CompiledMethod::visit_references(Frame frame, RootVisitor& visitor) const {
  StreamReader stream(sites_, site_at(frame.pc()).details);
  SiteDetails details(stream);
  for_each_bit(details.reference_registers, [&](u32 place) {
    visitor.visit_nullable(reinterpret_cast<Object**>(&SavedRegisters::below(frame.link()).values[place]));
  });
  for (u32 i = 0; i < details.reference_slots; i++) visitor.visit_nullable(&frame.at<Object*>(8 * stream.number()));
}

size_t CompiledMethod::activations(Frame frame, Activation* out) const {
  const Site& site = site_at(frame.pc());
  size_t count = 0;
  out[count++] = activation_at(site);
  for (u16 scope = site.scope; scope != 0; scope = sites_.scopes[scope].caller) {
    out[count++] = {method_of(sites_.scopes[scope].caller), sites_.scopes[scope].caller_bci};
  }
  return count;
}

Address CompiledMethod::landing(Frame frame) const {
  u32 offset = site_at(frame.pc()).landing;
  return offset != 0 ? start + offset : 0;
}

bool CompiledMethod::is_caught(const Site& site) const {
  StreamReader stream(sites_, site.details);
  return SiteDetails(stream).is_caught;
}

void CompiledMethod::patch() const {
  Address stub = stub_addresses[static_cast<size_t>(Stub::Invalidated)];
  for (const Site& site : sites_.sites) {
    StreamReader stream(sites_, site.details);
    if (SiteDetails(stream).is_returned_to) patch_call(start + site.pc, stub);
    if (site.landing != 0) patch_call(start + site.landing, stub);
  }
}

std::pair<const Site*, bool> CompiledMethod::patched_site(Address patch) const {
  auto thrown_to = std::ranges::find(sites_.sites, patch - start, &Site::landing);
  return thrown_to != sites_.sites.end() ? std::pair(&*thrown_to, true) : std::pair(&site_at(patch), false);
}

u64 CompiledMethod::read(Frame frame, const SavedValue& value) const {
  switch (value.where) {
    case SavedValue::Where::Register: return SavedRegisters::below(frame.link()).values[value.detail];
    case SavedValue::Where::Slot:
      return size_of(value.kind) == 4 && value.kind != Type::Reference ? frame.at<u32>(value.detail)
                                                                       : frame.at<u64>(value.detail);
    case SavedValue::Where::Object:
      return address_of(
          *roots_[std::ranges::find(sites_.objects, static_cast<ObjectSlot>(value.detail)) - sites_.objects.begin()]);
    default: return static_cast<u64>(value.detail);
  }
}

const Resumption* CompiledMethod::deoptimize(Frame frame, const Site& site, Object* exception) const {
  using namespace interpreter;
  StreamReader site_stream(sites_, site.details);
  SiteDetails details(site_stream);
  CHECK(details.state != 0);
  std::vector<u32> states;
  for (u32 state = details.state; state != 0;) {
    states.push_back(state);
    StreamReader stream(sites_, state);
    state = SavedState(stream).outer;
  }

  // A loop's code runs on top of the interpreted frame that it took over, which is now used again.
  const Address top = loop ? frame.at<Address>(0) : frame.fp();
  static thread_local std::vector<u64> image;  // highest address first, until the end
  static thread_local Resumption resumption;
  image.clear();
  resumption = {};
  resumption.result = address_of(exception);
  for (size_t depth = states.size(); depth-- > 0;) {
    StreamReader stream(sites_, states[depth]);
    SavedState state(stream);
    const Method& interpreted = *method_of(state.scope);
    if (resumption.fp != 0) image.insert(image.end(), {resumption.pc, resumption.fp});
    const size_t base = image.size();
    resumption.fp = top - 8 * base;
    auto at = [&](int offset) -> u64& { return image[base - offset / 8 - 1]; };
    image.resize(base - stack_top(interpreted, static_cast<int>(state.operand_count)) / 8);
    auto fill = [&](u32 count, auto&& offset_of) {
      for (int i = 0; i < static_cast<int>(count); i++) {
        SavedValue value = stream.value();
        if (value.kind != Type::Void) at(offset_of(i + slots_of(value.kind) - 1)) = read(frame, value);
      }
    };
    fill(state.local_count, local_offset);
    fill(state.operand_count, [&](int i) { return operand_offset(interpreted, i); });
    fill(state.monitor_count, [&](int i) { return monitor_offset(interpreted, i); });

    Instruction instruction({interpreted.bytecode, interpreted.info->code_length}, state.bci);
    bool is_after = state.resume == Resume::After;
    bool throws = depth == 0 && (exception != nullptr || state.resume == Resume::Throw);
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
  if (resumption.pc != resume_points.throw_exception)
    resumption.result = SavedRegisters::below(frame.link()).result(details.result);
  resumption.unused_result_bytes = unused_result_bytes(details.result);
  std::ranges::reverse(image);
  resumption.words = image.data();
  resumption.word_count = image.size();
  resumption.bottom = top - 8 * image.size();
  return &resumption;
}

}  // namespace carafe::compiler
