// Lambdas and method references: a hidden nestmate that reflection cannot tell from LambdaMetafactory's.
// The checks are those of that class's specification, narrowed to the conversions that are written here.
#include <algorithm>

#include "classfile/class_writer.h"
#include "classfile/descriptor.h"
#include "jdk-lib/call_sites/call_sites.h"
#include "runtime/access.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/members.h"

namespace carafe::jdk {
namespace {

struct Signature {
  std::vector<Class*> parameters;
  Class* result = nullptr;
};

Type type_of_class(const Class* klass) { return klass->is_primitive() ? klass->type : Type::Reference; }

/// Each step fails, with or without an exception, if the site is not a plain one.
class LambdaLinker {
 public:
  LambdaLinker(Thread& thread, const CallSiteConstant& site)
      : thread_(thread), site_(site), file_(site.from->file), name_(concat(site.from->name, "$$Lambda")) {}

  Result<LinkedCall> link() {
    TRY(read_site());
    TRY(resolve_implementation());
    ClassWriter writer(kFinal | kSuper | kSynthetic, name_, factory_.result->name);
    write_construction(writer);
    TRY(write_forwarding(writer));

    // Defining the class in vain would leave it in the hierarchy.
    if (thread_.avoids_java) TRY(require(implementing_is_inert(factory_.result)));
    Definition definition;
    definition.is_hidden = definition.is_trusted = true;
    definition.nest_host = TRY(nest_host_of(thread_, site_.from->identity()));
    definition.protection_domain = thread_.handle(known::mirror_protection_domain.get(site_.from->mirror()));
    definition.source = site_.from->name;
    Class* klass = TRY(define_class(thread_, *site_.from->loader, writer.finish(), definition));
    TRY(initialize_class(thread_, klass));
    Method* adapter = klass->find_method(kAdapterName, adapter_descriptor());
    if (!factory_.parameters.empty()) return LinkedCall{adapter, {}};
    return LinkedCall{adapter, thread_.handle(TRY(allocate_instance(thread_, klass)))};
  }

 private:
  static Result<void> require(bool condition) { return condition ? Result<void>() : Thrown(); }

  Result<Class*> load(Name descriptor) {
    Class* klass = TRY(load_type(thread_, *site_.from->loader, descriptor));
    TRY(require(can_access_class(site_.from, klass)));
    return klass;
  }

  Result<Signature> load_signature(Name descriptor) {
    Signature signature;
    for (Name parameter : Parameters(descriptor)) signature.parameters.push_back(TRY(load(parameter)));
    signature.result = TRY(load(result_descriptor(descriptor)));
    return signature;
  }

  Result<void> read_site() {
    const BootstrapMethod& bootstrap = site_.bootstrap;
    TRY(require(bootstrap.argument_count == 3 && file_.tag(bootstrap.argument(0)) == Tag::MethodType &&
                file_.tag(bootstrap.argument(1)) == Tag::MethodHandle &&
                file_.tag(bootstrap.argument(2)) == Tag::MethodType));
    TRY(require(!site_.from->is_hidden && site_.name[0] != '<' && name_.size() <= UINT16_MAX &&
                known::object_class->find_method(site_.name, file_.text(bootstrap.argument(0))) == nullptr));
    factory_ = TRY(load_signature(site_.descriptor));
    erased_ = TRY(load_signature(file_.text(bootstrap.argument(0))));
    dynamic_ = TRY(load_signature(file_.text(bootstrap.argument(2))));
    Class* interface = factory_.result;
    TRY(require(interface->is_interface() && !interface->is_subtype_of(known::serializable_class) &&
                !interface->file.attribute("PermittedSubclasses") &&
                erased_.parameters.size() == dynamic_.parameters.size()));
    return require(dynamic_.result->is_subtype_of(erased_.result));
  }

  Result<void> resolve_implementation() {
    u32 handle = site_.bootstrap.argument(1), member = file_.handle_member(handle);
    ReferenceKind kind = file_.handle_kind(handle);
    TRY(require(kind >= ReferenceKind::InvokeVirtual));
    auto [name, descriptor] = file_.member(member);
    named_ = TRY(load(descriptor_of(file_.class_name(file_.member_class(member)))));
    TRY(require(!named_->is_array()));
    actual_ = TRY(load_signature(descriptor));
    method_ = TRY(resolve_method(thread_, site_.from->identity(), named_, name, descriptor,
                                 file_.tag(member) == Tag::InterfaceMethodref));
    TRY(require(!(method_->is(kNative) && method_->is(kVarargs)) && !method_->has(kCallerSensitive) &&
                method_->is(kStatic) == (kind == ReferenceKind::InvokeStatic) &&
                (!method_->is(kProtected) || method_->holder->package == site_.from->package)));
    if (kind == ReferenceKind::InvokeStatic) {
      call_ = Op::invokestatic;
    } else if (kind == ReferenceKind::NewInvokeSpecial) {
      call_ = Op::invokespecial;
      actual_.result = named_;
      return require(!named_->is(kAbstract));
    } else {
      // Older compilers call a lambda's private body with invokespecial, which only its own class may use.
      TRY(require(kind != ReferenceKind::InvokeSpecial || (method_->is(kPrivate) && named_ == site_.from->identity())));
      call_ = named_->is_interface() ? Op::invokeinterface : Op::invokevirtual;
      actual_.parameters.insert(actual_.parameters.begin(), named_);
    }
    return {};
  }

  static std::string field_name(size_t position) { return concat("arg$", position + 1); }

  /// A lambda that captures nothing is made once, and passed to the adapter as the appendix.
  std::string adapter_descriptor() const {
    return factory_.parameters.empty() ? concat('(', factory_.result->descriptor(), ')', factory_.result->descriptor())
                                       : std::string(site_.descriptor);
  }

  void write_construction(ClassWriter& writer) const {
    std::string constructor =
        concat(site_.descriptor.substr(0, site_.descriptor.size() - factory_.result->descriptor().size()), 'V');
    int slots = parameter_slots(constructor);
    writer.begin_method(kPrivate, "<init>", constructor);
    writer.load(Type::Reference, 0);
    writer.with_member(Op::invokespecial, "java/lang/Object", "<init>", "()V");
    for (size_t i = 0, local = 1; i < factory_.parameters.size();
         local += slots_of(type_of_class(factory_.parameters[i++]))) {
      writer.add_field(kPrivate | kFinal, field_name(i), factory_.parameters[i]->descriptor());
      writer.load(Type::Reference, 0);
      writer.load(type_of_class(factory_.parameters[i]), static_cast<int>(local));
      writer.with_member(Op::putfield, name_, field_name(i), factory_.parameters[i]->descriptor());
    }
    writer.return_value(Type::Void);
    writer.end_method(3, 1 + slots);

    writer.begin_method(kPrivate | kStatic, kAdapterName, adapter_descriptor());
    if (factory_.parameters.empty()) {
      writer.load(Type::Reference, 0);
    } else {
      writer.with_class(Op::new_, name_);
      writer.emit(Op::dup);
      for (int local = 0; Class * captured : factory_.parameters) {
        writer.load(type_of_class(captured), std::exchange(local, local + slots_of(type_of_class(captured))));
      }
      writer.with_member(Op::invokespecial, name_, "<init>", constructor);
    }
    writer.return_value(Type::Reference);
    writer.end_method(2 + slots, std::max(slots, 1));
  }

  Result<void> write_forwarding(ClassWriter& writer) {
    constexpr int kMostSlots = 250;
    size_t captured = factory_.parameters.size();
    Name descriptor = file_.text(site_.bootstrap.argument(0));
    TRY(require(actual_.parameters.size() == captured + erased_.parameters.size() &&
                method_->argument_slots < kMostSlots));
    writer.begin_method(kPublic, site_.name, descriptor);
    if (call_ == Op::invokespecial) {
      writer.with_class(Op::new_, named_->name);
      writer.emit(Op::dup);
    }
    bool has_receiver = call_ == Op::invokevirtual || call_ == Op::invokeinterface;
    for (size_t i = 0; i < captured; i++) {
      Class* type = factory_.parameters[i];
      TRY(require(i == 0 && has_receiver ? type->is_subtype_of(named_) : type == actual_.parameters[i]));
      writer.load(Type::Reference, 0);
      writer.with_member(Op::getfield, name_, field_name(i), type->descriptor());
    }
    int local = 1;
    for (size_t i = 0; i < erased_.parameters.size(); i++) {
      Class* given = erased_.parameters[i];
      Class* declared = dynamic_.parameters[i];
      Class* wanted = actual_.parameters[captured + i];
      writer.load(type_of_class(given), std::exchange(local, local + slots_of(type_of_class(given))));
      TRY(require(declared->is_subtype_of(given)));
      cast(writer, given, declared);
      TRY(require(wanted->is_primitive() || declared->is_primitive() || declared->is_subtype_of(wanted)));
      TRY(convert(writer, declared, wanted));
    }
    writer.with_member(call_, named_->name, method_->name(), method_->descriptor(), named_->is_interface());
    if (dynamic_.result != known::primitive_class(Type::Void)) {
      if (actual_.result->is_primitive() && !dynamic_.result->is_primitive()) {
        TRY(convert(writer, actual_.result, dynamic_.result));
      } else {
        TRY(convert(writer, actual_.result, erased_.result));
      }
    }
    writer.return_value(type_of_class(erased_.result));
    writer.end_method(method_->argument_slots + 4, local);
    return {};
  }

  static void cast(ClassWriter& writer, Class* from, Class* to) {
    if (!from->is_subtype_of(to)) writer.with_class(Op::checkcast, to->name);
  }

  /// Casts, and boxing or unboxing without widening.
  Result<void> convert(ClassWriter& writer, Class* from, Class* to) {
    if (from->is_primitive() == to->is_primitive()) {
      TRY(require(from == to || !from->is_primitive()));
      cast(writer, from, to);
    } else if (from->is_primitive()) {
      TRY(require(from->type != Type::Void));
      Class* box = TRY(load_boot_class(thread_, box_name(from->type)));
      TRY(require(box->is_subtype_of(to)));
      writer.with_member(Op::invokestatic, box->name, "valueOf",
                         concat('(', from->descriptor(), ')', box->descriptor()));
    } else {
      TRY(require(boxed_type(from) == to->type));
      writer.with_member(Op::invokevirtual, from->name, concat(to->name, "Value"), "()" + to->descriptor());
    }
    return {};
  }

  Thread& thread_;
  const CallSiteConstant& site_;
  const ClassFile& file_;
  std::string name_;
  /// The site's own type; the interface method's; that method's as this site uses it; and the implementation's.
  Signature factory_, erased_, dynamic_, actual_;
  Class* named_ = nullptr;
  Method* method_ = nullptr;
  Op call_ = Op::nop;
};

}  // namespace

Result<LinkedCall> link_lambda(Thread& thread, const CallSiteConstant& site) {
  return LambdaLinker(thread, site).link();
}

}  // namespace carafe::jdk
