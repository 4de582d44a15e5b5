// The state of one parse_class. Private to this folder.
//
// Reading past the end gives zeros, which the next check refuses; `fail` then reports the truncation instead.
#pragma once

#include "classfile/checking.h"
#include "classfile/parser.h"

/// As REQUIRE, for the many messages that end with "in class file" and its name.
#define REQUIRE_FORMAT(condition, pattern, ...) REQUIRE(condition, pattern " in class file @", __VA_ARGS__)

namespace carafe {

/// X(name, the first version that has it)
// clang-format off
#define CARAFE_ATTRIBUTES(X) \
  X(Code, kJava1) \
  X(ConstantValue, kJava1) \
  X(Exceptions, kJava1) \
  X(LineNumberTable, kJava1) \
  X(LocalVariableTable, kJava1) \
  X(SourceFile, kJava1) \
  X(SourceDebugExtension, kJava1) \
  X(InnerClasses, kJava1) \
  X(Synthetic, kJava1) \
  X(Deprecated, kJava1) \
  X(MethodParameters, kJava1) \
  X(LocalVariableTypeTable, kJava5) \
  X(Signature, kJava5) \
  X(EnclosingMethod, kJava5) \
  X(RuntimeVisibleAnnotations, kJava5) \
  X(RuntimeInvisibleAnnotations, kJava5) \
  X(RuntimeVisibleTypeAnnotations, kJava5) \
  X(RuntimeInvisibleTypeAnnotations, kJava5) \
  X(RuntimeVisibleParameterAnnotations, kJava5) \
  X(RuntimeInvisibleParameterAnnotations, kJava5) \
  X(AnnotationDefault, kJava5) \
  X(StackMapTable, kJava6) \
  X(BootstrapMethods, kJava7) \
  X(NestHost, kJava11) \
  X(NestMembers, kJava11) \
  X(Record, kJava16) \
  X(PermittedSubclasses, kJava17)
// clang-format on

class ClassParser : Pinned {
 public:
  ClassParser(Bytes bytes, const ParseOptions& options);
  Result<std::vector<u32>, ClassError> parse();

 private:
  enum class AttributeKind : u8 {
    Unclassified,
    Other,
#define X(name, version) name,
    CARAFE_ATTRIBUTES(X)
#undef X
  };

  /// The kinds that one attribute table has had so far.
  struct Seen {
    u32 bits = 0;
    bool has(AttributeKind kind) const { return (bits >> static_cast<int>(kind) & 1) != 0; }
    void add(AttributeKind kind) { bits |= 1U << static_cast<int>(kind); }
  };

  struct Attribute {
    AttributeKind kind;
    bool repeated;
    u16 name;
    u32 length;
    const u8* start;
  };

  /// What a Utf8 constant is used as.
  enum class Use : u8 { ClassName, FieldName, MethodName, FieldDescriptor, MethodDescriptor };

  /// What is known of a Utf8 constant, so that one that is used often is examined once.
  struct Memo {
    u8 valid_uses;
    AttributeKind attribute;
  };

  /// Where an attribute table is, as messages put it.
  struct Owner {
    const char* noun;
    const char* suffix;
    const char* signature_length;
    const char* signature_index = "Invalid Signature attribute at constant pool index %";
  };

  // parser.cpp
  Result<> parse_file();
  Result<> parse_version();
  Result<> parse_hierarchy();
  Result<> parse_field();
  Result<> parse_method();
  Result<> check_class_flags(u16& flags, bool inner = false);
  bool are_legal_field_flags(u16 flags) const;
  bool are_legal_method_flags(u16 flags, bool constructor) const;
  template <class Member>
  Result<> check_distinct(std::span<const Member> members, const char* noun);
  void publish_index();
  template <class T>
  void append(const T& record) {
    size_t at = words_.size();
    words_.resize(at + sizeof record / sizeof(u32));
    std::memcpy(&words_[at], &record, sizeof record);
    file_ = {bytes_.data(), reinterpret_cast<const ClassIndex*>(words_.data())};
  }
  [[gnu::cold]] Thrown fail(const char* pattern, MessageParts parts,
                            ClassError::Kind kind = ClassError::Kind::ClassFormat);

  // parse_constants.cpp
  Result<> parse_constants();
  Result<> check_references(u32 constant);
  Result<> check_handle_target(u32 constant);
  Result<> check_texts(u32 constant);
  bool is_valid(u16 utf8, Use use);
  Result<> check_field(u16 name, u16 descriptor);
  Result<> check_method_name(u16 name);
  [[gnu::cold]] Thrown fail_signature(const char* what, Name name, Name descriptor);

  // parse_attributes.cpp
  template <class Parse>
  Result<> parse_attributes(const char* bad_name_message, Parse parse);
  AttributeKind classify(u16 name);
  Result<> parse_shared_attribute(const Attribute& attribute, const Owner& owner, u16& annotations);
  Result<> parse_field_attributes(FieldInfo& field);
  Result<> parse_constant_value(const Attribute& attribute, Name descriptor);
  Result<> parse_method_attributes(MethodInfo& method);
  Result<> parse_code(MethodInfo& method);
  Result<> parse_code_attributes(const MethodInfo& method);
  Result<> parse_variables(const Attribute& attribute, const MethodInfo& method);
  Result<> match_variables();
  Result<> parse_class_attributes();
  Result<> parse_class_attribute(const Attribute& attribute, const Seen& seen);
  Result<> parse_class_list(const Attribute& attribute, const char* bad_entry_message);
  Result<> parse_inner_classes(const Attribute& attribute);
  Result<> parse_bootstrap_methods(const Attribute& attribute);
  Result<> parse_record(const Attribute& attribute);

  bool is(u32 constant, Tag tag) const { return file_.tag(constant) == tag; }
  bool since(Version version) const { return index_.major_version >= version; }
  bool is_interface() const { return (index_.flags & kInterface) != 0; }
  u32 offset() const { return static_cast<u32>(in_.position() - bytes_.data()); }
  bool is_at_end_of(const Attribute& attribute) const {
    return static_cast<size_t>(in_.position() - attribute.start) == attribute.length;
  }
  /// The index that a constant holds this many bytes after its tag.
  u16 operand(u32 constant, u32 at) const { return read_u16(&bytes_[words_[kHeaderWords + constant] + 1 + at]); }

  static constexpr size_t kHeaderWords = sizeof(ClassIndex) / sizeof(u32);

  Bytes bytes_;
  const ParseOptions& options_;
  const bool checking_;
  Reader in_;
  Name name_;
  ClassIndex index_{};
  std::vector<u32> words_;
  ClassFile file_;  // a view of words_
  std::vector<Memo> memos_;
  u32 bootstraps_needed_ = 0;
  u8 module_tag_ = 0;                             // the first tag that only a module-info may have
  std::vector<u64> variables_, typed_variables_;  // of the present method: start, length, name and slot
  ClassError error_{};
};

}  // namespace carafe
