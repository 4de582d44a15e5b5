#include "cpu/x86_64/adapters.h"

#include "base/mutex.h"
#include "classfile/descriptor.h"
#include "cpu/x86_64/macro_assembler.h"
#include "cpu/x86_64/method_handle_stubs.h"
#include "cpu/x86_64/stubs.h"
#include "model/class.h"
#include "model/loader.h"
#include "runtime/hooks.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

Address (*native_linker)(Method& method);

/// The adapters have frames of their own, which hold no references: the callee takes its arguments before any
/// safepoint.
Address generate_to_compiled(const CallShape& shape) {
  MacroAssembler a;
  auto [locations, stack_bytes] = kJavaConvention.assign(shape.arguments);
  a.enter_frame();
  a.and_(rsp, -16);
  if (stack_bytes != 0) a.sub(rsp, stack_bytes);
  i32 offset = 16;
  for (size_t i = locations.size(); i-- > 0; offset += 8 * slots_of(shape.arguments[i])) {
    Mem slot = qword_ptr(rbp, offset);
    switch (locations[i].kind) {
      case ArgumentLocation::General: a.mov(gp(locations[i].index), slot); break;
      case ArgumentLocation::Floating: a.movq(xmm(locations[i].index), slot); break;
      case ArgumentLocation::Stack: a.mov(rax, slot); a.mov(ptr(rsp, static_cast<i32>(locations[i].index)), rax);
    }
  }
  a.call(FIELD(gp(kMethodRegister), Method, compiled_entry));
  if (is_floating(shape.result)) a.movq(rax, xmm0);
  a.mov(edx, unused_result_bytes(shape.result));
  a.leave();
  a.ret();
  return a.install_stub();
}

Address generate_to_interpreter(const CallShape& shape) {
  MacroAssembler a;
  std::vector<ArgumentLocation> locations = kJavaConvention.assign(shape.arguments).locations;
  a.enter_frame();
  for (size_t i = 0; i < locations.size(); i++) {
    if (slots_of(shape.arguments[i]) == 2) a.push(rax);
    switch (locations[i].kind) {
      case ArgumentLocation::General: a.push(gp(locations[i].index)); break;
      case ArgumentLocation::Stack: a.push(qword_ptr(rbp, 16 + static_cast<i32>(locations[i].index))); break;
      case ArgumentLocation::Floating: a.movq(rax, xmm(locations[i].index)); a.push(rax);
    }
  }
  a.call(FIELD(gp(kMethodRegister), Method, interpreter_entry));
  a.leave();
  a.ret();
  return a.install_stub();
}

/// Threads that race may each generate one; any will do.
Address adapter(std::atomic<Address>& known, Address (*generate)(const CallShape&), const CallShape& shape) {
  if (known == 0) known = generate(shape);
  return known;
}

Address to_interpreter(Method& method) {
  CallShape& shape = shape_of(method);
  return adapter(shape.to_interpreter, generate_to_interpreter, shape);
}

bool has_own_stubs(const Method& method) {
  return method.polymorphic != Polymorphic::No && method.polymorphic != Polymorphic::LinkToNative;
}

void link_interpreter_entry(Method* method) {
  if (has_own_stubs(*method)) {
    method->interpreter_entry = interpreted_method_handle_stub(method->polymorphic);
  } else {
    enter_through(*method, native_linker(*method));
  }
}

void link_compiled_entry(Method* method) {
  Address unlinked = hooks.entries.link_compiled_entry;
  if (has_own_stubs(*method)) {
    method->compiled_entry = compiled_method_handle_stub(*method);
  } else if (method->is(kNative)) {
    enter_through(*method, native_linker(*method));
  } else {
    method->compiled_entry.compare_exchange_strong(unlinked, to_interpreter(*method));
  }
}

Address generate_linking_stub(void (*link)(Method*), const Mem& entry) {
  MacroAssembler a;
  a.call_keeping_registers(reinterpret_cast<void*>(link), {gp(kMethodRegister)});
  a.jmp(entry);
  return a.install_stub();
}

}  // namespace

CallShape& shape_of(Method& method) {
  if (CallShape* known = method.shape.acquire()) return *known;
  std::string name = method.is(kStatic) ? "" : "L";
  for (Name parameter : Parameters(method.descriptor())) {
    Type type = type_of(parameter[0]);
    name += size_of(type) < size_of(Type::Int) ? 'I' : letter_of(type);
  }
  name += letter_of(method.result);

  static Mutex mutex;
  static auto& shapes = *new NameTable<CallShape>;
  std::lock_guard lock(mutex);
  CallShape* shape = shapes.find(name);
  if (shape == nullptr) {
    std::span<Type> arguments = Loader::boot().array<Type>(name.size() - 1);
    for (size_t i = 0; i < arguments.size(); i++) arguments[i] = type_of(name[i]);
    shape = Loader::boot().make<CallShape>();
    shape->name = Loader::boot().copy(name);
    shape->arguments = arguments;
    shape->result = method.result;
    shapes.insert(shape);
  }
  method.shape.release(shape);
  return *shape;
}

// The order of the stores in these two keeps the adapters from ever leading to each other.
void enter_through(Method& method, Address compiled_entry) {
  CallShape& shape = shape_of(method);
  Address to_compiled = adapter(shape.to_compiled, generate_to_compiled, shape);
  method.compiled_entry = compiled_entry;
  method.interpreter_entry = to_compiled;
}

void enter_interpreter(Method& method) {
  method.interpreter_entry = hooks.entries.interpreted;
  method.compiled_entry = to_interpreter(method);
}

void forward(Method& method, Method& replacement) {
  MacroAssembler a;
  a.mov(gp(kMethodRegister), address_of(&replacement));
  a.jmp(FIELD(gp(kMethodRegister), Method, compiled_entry));
  enter_through(method, a.install_stub());
}

void generate_linking_stubs(Address (*link_native)(Method& method)) {
  native_linker = link_native;
  Gp method = gp(kMethodRegister);
  hooks.entries.link_interpreter_entry =
      generate_linking_stub(link_interpreter_entry, FIELD(method, Method, interpreter_entry));
  hooks.entries.link_compiled_entry = generate_linking_stub(link_compiled_entry, FIELD(method, Method, compiled_entry));
}

}  // namespace carafe
