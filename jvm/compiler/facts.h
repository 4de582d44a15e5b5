// All that the compiler knows of the VM.
//
// The compiler asks questions, an Oracle answers them, and each question goes into a log with its answer. Classes,
// methods and objects appear only as slots, which the oracle numbers in the order in which its answers first name
// them. So a log holds no address, and two VMs that give the same answers to it can run the same code.
#pragma once

#include <array>
#include <vector>

#include "classfile/bytecodes.h"
#include "model/method.h"

namespace carafe::compiler {

/// The three sorts of slot share one numbering, from 1.
enum class ClassSlot : u16 { None };
enum class MethodSlot : u16 { None };
enum class ObjectSlot : u16 { None };

enum class KnownClass : u8 { Object, Class };
enum class KnownOffset : u8 { MirroredClass, Referent };

struct CpuFacts {
  bool bit_manipulation;  // counts of leading and trailing zeroes, and shifts by any register
  bool population_count;
  bool rounding;
  bool fused_multiply_add;
  u8 vector_bytes;  // 16 for SSE2, 32 for AVX2, 64 for AVX-512 with BW, DQ and VL
};

struct ClassFacts {
  u32 instance_size;
  ClassSlot component;  // of an array of references
  Type element;         // Void unless it is an array
  u8 depth;             // its index in the display of its subtypes, or Class::kNotInDisplay
  bool is_interface;
  bool is_primitive;
  bool is_leaf;         // it can have no proper subtype
  bool is_allocatable;  // `new` needs to do no more than take memory and write the header
  bool has_finalizer;
  std::array<u8, 3> unused{};
};

struct MethodFacts {
  ClassSlot holder;
  u16 index;        // among the methods of the holder's class file
  bool is_library;  // its class is the boot loader's
  bool is_compilable;
  Polymorphic polymorphic;
  u8 unused = 0;
};

/// A method's entry in its class file. Method handle linkers share the entry of the method that they stand for.
struct MethodBody {
  ClassSlot holder;
  ClassFile file;
  const MethodInfo* info;

  Name name() const { return file.utf8(info->name); }
  Name descriptor() const { return file.utf8(info->descriptor); }
  Bytes code() const { return file.code(*info); }
  bool is(AccessFlag flag) const { return (info->flags & flag) != 0; }
  bool has(VmAnnotation annotation) const { return (info->annotations & annotation) != 0; }
};

/// How a method has been used so far.
struct Usage {
  u32 code_size;  // of its own code, if it has any
  bool is_called;
  bool is_hot;
  bool is_optimized;  // that code is of the full level
  u8 unused = 0;

  bool is_compiled() const { return code_size != 0; }
};

struct FieldFacts {
  u32 offset;
  ClassSlot holder;  // None if the reference is not resolved
  bool is_volatile;
  bool is_constant;  // final, and out of reach of reflection and the VM
  bool is_stable;
  bool is_call_site_target;
  std::array<u8, 2> unused{};
};

enum class CallKind : u8 {
  Direct,
  Virtual,
  Interface,
  // Only in the graph, where the call's last input is:
  ToMethod,  // a Method
  ToTarget,  // a CallTarget
};

struct Callee {
  MethodSlot method;  // None if the reference is not resolved
  ClassSlot interface;
  u16 index;  // in the vtable, or among the interface's methods
  CallKind kind;
  u8 unused = 0;
};

struct CallFacts {
  Callee callee;
  ClassSlot named;      // the class that the reference names
  ObjectSlot appendix;  // one more argument, for a call site or a signature polymorphic method
};

struct ValueFacts {
  i64 bits;  // of a primitive; an int's are sign-extended
  ObjectSlot object;
  bool is_known;
  std::array<u8, 5> unused{};

  bool is_default() const { return bits == 0 && object == ObjectSlot::None; }
};

/// Each is described at the method of Facts that asks it.
enum class Question : u8 {
  Subject,
  Cpu,
  KnownClass,
  KnownOffset,
  PrimitiveArray,
  ArrayOf,
  AboutClass,
  IsInitialized,
  IsSubtype,
  DeclaredClass,
  Mirror,
  AboutMethod,
  Selected,
  UsageOf,
  ProfileCell,
  HasTrapped,
  SeenName,
  NamedClass,
  ClassAt,
  FieldAt,
  CallAt,
  CallSiteAt,
  ConstantAt,
  ClassOf,
  Mirrored,
  FieldValue,
  LengthOf,
  ElementValue,
  HandleTarget,
  MemberTarget,
  // The answers to these can stop being true.
  OnlyTarget,
  OnlyImplementor,
  HasNoFinalizers,
  CallSiteTarget,
};

constexpr bool is_revocable(Question question) { return question >= Question::OnlyTarget; }

struct Query {
  Question question;
  u8 detail;
  u16 slot;
  u32 argument;

  bool operator==(const Query&) const = default;
};

/// The bytes of whichever type the question is answered with.
struct Answer {
  std::array<u64, 2> words{};

  template <class T>
  static Answer of(const T& value) {
    static_assert(sizeof(T) <= sizeof(words) && std::has_unique_object_representations_v<T>);
    Answer answer;
    std::memcpy(answer.words.data(), &value, sizeof(T));
    return answer;
  }
  template <class T>
  T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), words.data(), sizeof(T));
    return value;
  }
  bool operator==(const Answer&) const = default;
};

/// Answering runs no Java code, and loads and initializes nothing.
class Oracle {
 public:
  virtual Answer answer(Query query) = 0;
  virtual ClassFile file_of(ClassSlot klass) = 0;

 protected:
  ~Oracle() = default;
};

struct FactLog {
  struct Fact {
    Query query;
    Answer answer;
  };
  struct File {
    ClassSlot klass;
    ClassFile file;
  };
  std::vector<Fact> facts;
  std::vector<File> files;

  /// Whether an oracle that has not been asked anything yet gives the same answers and class files.
  bool holds_for(Oracle& oracle) const;
};

/// False for advice, and for an answer of "cannot tell", from which the compiler assumes nothing. Neither names a slot,
/// so a replay can leave them out.
bool is_relied_on(const FactLog::Fact& fact);
/// Whether code that rests on the fact is also right under this answer to its question.
bool is_as_good(const Answer& answer, const FactLog::Fact& fact);

/// Answers from a log alone. A question that is not in the log is fatal.
class Replay final : public Oracle {
 public:
  explicit Replay(const FactLog& log) : log_(log) {}
  Answer answer(Query query) override;
  ClassFile file_of(ClassSlot klass) override;

 private:
  const FactLog& log_;
};

/// A question is put to the oracle once, so a compilation sees one answer to it however the VM moves on.
/// A slot in an answer is None where the VM cannot tell yet.
class Facts : Pinned {
 public:
  explicit Facts(Oracle& oracle);
  const FactLog& log() const { return log_; }

  /// The method being compiled.
  MethodSlot subject() { return ask<MethodSlot>(Question::Subject); }
  CpuFacts cpu() { return ask<CpuFacts>(Question::Cpu); }

  ClassSlot known(KnownClass name) { return ask<ClassSlot>(Question::KnownClass, 0, name); }
  u32 known(KnownOffset name) { return ask<u32>(Question::KnownOffset, 0, name); }
  ClassSlot array_of(Type primitive) { return ask<ClassSlot>(Question::PrimitiveArray, 0, primitive); }
  ClassSlot array_of(ClassSlot component) { return ask<ClassSlot>(Question::ArrayOf, component); }
  ClassFacts about(ClassSlot klass) { return ask<ClassFacts>(Question::AboutClass, klass); }
  bool is_initialized(ClassSlot klass) { return ask<bool>(Question::IsInitialized, klass); }
  bool is_subtype(ClassSlot klass, ClassSlot of) { return klass == of || ask<bool>(Question::IsSubtype, klass, of); }
  /// What the field descriptor at this offset of a class's file means to its loader. None for an interface, or an
  /// array of them, which the verifier does not enforce.
  ClassSlot declared_class(ClassSlot context, u32 at) { return ask<ClassSlot>(Question::DeclaredClass, context, at); }
  ObjectSlot mirror(ClassSlot klass) { return ask<ObjectSlot>(Question::Mirror, klass); }
  ClassFile file_of(ClassSlot klass);

  MethodFacts about(MethodSlot method) { return ask<MethodFacts>(Question::AboutMethod, method); }
  MethodBody body_of(MethodSlot method);
  /// What a call of `method` runs for a receiver of exactly this class (JVMS 5.4.6).
  MethodSlot selected(ClassSlot klass, MethodSlot method) { return ask<MethodSlot>(Question::Selected, klass, method); }

  /// These are advice, which guides choices and proves nothing.
  Usage usage_of(MethodSlot method) { return ask<Usage>(Question::UsageOf, method); }
  /// See ProfileLayout. All are 0 for a method with no profile.
  u32 profile_cell(MethodSlot method, u32 cell) { return ask<u32>(Question::ProfileCell, method, cell); }
  bool has_trapped(MethodSlot method, u32 bci) { return ask<bool>(Question::HasTrapped, method, bci); }
  /// The class in a cell of a TypeRecord. It gets its slot by way of a name, so that a replay needs no profile.
  ClassSlot seen_class(MethodSlot method, u32 cell) {
    auto name = ask<u32>(Question::SeenName, method, cell);
    return name != 0 ? ask<ClassSlot>(Question::NamedClass, 0, name) : ClassSlot::None;
  }

  /// What entries of a class's constant pool resolve to.
  ClassSlot class_at(ClassSlot context, u16 index) { return ask<ClassSlot>(Question::ClassAt, context, index); }
  FieldFacts field_at(MethodSlot user, u16 index, Op op) { return ask<FieldFacts>(Question::FieldAt, user, index, op); }
  CallFacts call_at(ClassSlot context, u16 index, Op op) {
    return ask<CallFacts>(Question::CallAt, context, index, op);
  }
  CallFacts call_site_at(MethodSlot method, u32 bci) { return ask<CallFacts>(Question::CallSiteAt, method, bci); }
  ValueFacts constant_at(ClassSlot context, u16 index) { return ask<ValueFacts>(Question::ConstantAt, context, index); }

  ClassSlot class_of(ObjectSlot object) { return ask<ClassSlot>(Question::ClassOf, object); }
  /// The class that a `java.lang.Class` stands for.
  ClassSlot mirrored(ObjectSlot object) { return ask<ClassSlot>(Question::Mirrored, object); }
  /// What an object holds now. The caller knows that it has this field, and whether it can change.
  ValueFacts field_value(ObjectSlot object, u32 offset, Type type) {
    return ask<ValueFacts>(Question::FieldValue, object, offset, type);
  }
  /// Negative if unknown.
  i32 length_of(ObjectSlot array) { return ask<i32>(Question::LengthOf, array); }
  /// Unknown for an index out of range.
  ValueFacts element_value(ObjectSlot array, i32 index) {
    return ask<ValueFacts>(Question::ElementValue, array, index);
  }
  /// What `invokeBasic` on a method handle runs.
  MethodSlot handle_target(ObjectSlot handle) { return ask<MethodSlot>(Question::HandleTarget, handle); }
  /// What a `MemberName` stands for.
  Callee member_target(ObjectSlot member) { return ask<Callee>(Question::MemberTarget, member); }

  /// What a call of `method` runs for this class and for all its subclasses, if that is one method so far.
  MethodSlot only_target(ClassSlot klass, MethodSlot method) {
    return ask<MethodSlot>(Question::OnlyTarget, klass, method);
  }
  /// The class of which all instances of an interface so far are instances.
  ClassSlot only_implementor(ClassSlot interface) { return ask<ClassSlot>(Question::OnlyImplementor, interface); }
  /// Whether neither this class nor any subclass so far has a finalizer.
  bool has_no_finalizers(ClassSlot klass) { return ask<bool>(Question::HasNoFinalizers, klass); }
  ObjectSlot call_site_target(ObjectSlot site) { return ask<ObjectSlot>(Question::CallSiteTarget, site); }

 private:
  template <class T, class Slot = int, class Argument = int, class Detail = int>
  T ask(Question question, Slot slot = {}, Argument argument = {}, Detail detail = {}) {
    return find({question, static_cast<u8>(detail), static_cast<u16>(slot), static_cast<u32>(argument)}).as<T>();
  }
  const Answer& find(Query query);
  u32& bucket_of(Query query);

  Oracle& oracle_;
  FactLog log_;
  std::vector<u32> buckets_;  // open addressing; each is 0, or 1 more than an index into the log
};

}  // namespace carafe::compiler
