#include "compiler/vm/compiled_method.h"

#include "compiler/vm/oracle.h"
#include "compiler/vm/profile.h"
#include "heap/barrier.h"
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
    case Profile:
      return add_to_field<u32>(
          field, address_of(&compiler::Profile::of(*pointer_at<Method>(oracle.address_at(relocation.index)))));
    case InterfaceHash:
      return add_to_field<u32>(field, pointer_at<Class>(oracle.address_at(relocation.index))->interface_hash);
    case CardTable: return add_to_field<u32>(field, address_of(heap::card_table));
    case Stub: return add_to_field<u32>(field, stub_addresses[relocation.index] - (field + sizeof(u32)));
    case Leaf: return add_to_field<u64>(field, address_of_leaf(static_cast<compiler::Leaf>(relocation.index)));
  }
}

}  // namespace

CompiledMethod* CompiledMethod::install(Method& method, const Request& request, MachineCode code, VmOracle& oracle) {
  std::unique_ptr<CompiledMethod> installed(new CompiledMethod(method, request, code));
  if (!code_space::allocate(*installed, code.bytes.size())) return nullptr;
  std::memcpy(pointer_at<u8>(installed->start), code.bytes.data(), code.bytes.size());
  for (const Relocation& relocation : code.relocations)
    relocate(installed->start + relocation.offset, relocation, oracle);
  installed->methods_.reserve(installed->sites_.scopes.size());
  for (const InlinedMethod& scope : installed->sites_.scopes) {
    installed->methods_.emplace_back(pointer_at<Method>(oracle.address_at(static_cast<u16>(scope.method))));
  }
  for (ClassSlot klass : installed->sites_.classes)
    installed->classes_.emplace_back(pointer_at<Class>(oracle.address_at(static_cast<u16>(klass))));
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

SiteDetails CompiledMethod::details_of(const Site& site) const {
  StreamReader stream(sites_, site.details);
  return SiteDetails(stream);
}

void CompiledMethod::patch() const {
  Address stub = stub_addresses[static_cast<size_t>(Stub::Invalidated)];
  for (const Site& site : sites_.sites) {
    if (details_of(site).is_returned_to) patch_call(start + site.pc, stub);
    if (site.landing != 0) patch_call(start + site.landing, stub);
  }
}

std::pair<const Site*, bool> CompiledMethod::patched_site(Address patch) const {
  auto thrown_to = std::ranges::find(sites_.sites, patch - start, &Site::landing);
  return thrown_to != sites_.sites.end() ? std::pair(&*thrown_to, true) : std::pair(&site_at(patch), false);
}

std::optional<LoopEntry> CompiledMethod::loop_entry_at(const Site& site) const {
  if (site.scope != 0) return {};
  StreamReader stream(sites_, details_of(site).state);
  SavedState state(stream);
  return state.operand_count == 0 ? std::optional(LoopEntry{site.bci, static_cast<u16>(state.monitor_count)})
                                  : std::nullopt;
}

}  // namespace carafe::compiler
