// Writes small class files, right or wrong.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/verifier.h"

namespace carafe {

/// A byte or an opcode; as Index, two bytes.
struct Index {
  size_t value;
};
struct Piece {
  Piece(int byte) : text(1, static_cast<char>(byte)) {}
  Piece(Op op) : text(1, static_cast<char>(op)) {}
  Piece(Tag tag) : text(1, static_cast<char>(tag)) {}
  Piece(Index index) : text{static_cast<char>(index.value >> 8), static_cast<char>(index.value)} {}
  Piece(std::string bytes) : text(std::move(bytes)) {}
  std::string text;
};

inline std::string join(std::initializer_list<Piece> pieces) {
  std::string bytes;
  for (const Piece& piece : pieces) bytes += piece.text;
  return bytes;
}

inline Bytes bytes_of(const std::string& text) { return {reinterpret_cast<const u8*>(text.data()), text.size()}; }

struct MethodText {
  std::string name = "run";
  std::string descriptor = "()V";
  u16 flags = kStatic;
  u16 max_stack = 4;
  u16 max_locals = 4;
  std::string code{};
  std::vector<ExceptionHandler> handlers{};
  std::vector<std::string> attributes{};  // of the Code
};

/// A class called Made.
class ClassBuilder {
 public:
  u16 version = 69;
  u16 flags = kSuper;
  std::string super = "java/lang/Object";

  Index utf8(const std::string& text) { return constant(join({Tag::Utf8, Index{text.size()}, text})); }
  Index type(const std::string& name) { return constant(join({Tag::Class, utf8(name)})); }
  Index member(Tag tag, const std::string& holder, const std::string& name, const std::string& descriptor) {
    return constant(join({tag, type(holder), constant(join({Tag::NameAndType, utf8(name), utf8(descriptor)}))}));
  }
  std::string attribute(const std::string& name, const std::string& contents) {
    return join({utf8(name), 0, 0, Index{contents.size()}, contents});
  }
  void field(u16 access, const std::string& name, const std::string& descriptor,
             const std::vector<std::string>& attributes = {}) {
    fields_.push_back(join({Index{access}, utf8(name), utf8(descriptor), counted(attributes)}));
  }
  void method(const MethodText& text) {
    std::string code = join({Index{text.max_stack}, Index{text.max_locals}, 0, 0, Index{text.code.size()}, text.code,
                             Index{text.handlers.size()}});
    for (auto [start, end, target, caught] : text.handlers)
      code += join({Index{start}, Index{end}, Index{target}, Index{caught}});
    methods_.push_back(join({Index{text.flags}, utf8(text.name), utf8(text.descriptor), Index{1},
                             attribute("Code", code + counted(text.attributes))}));
  }

  std::string bytes() {
    std::string rest =
        join({Index{flags}, type("Made"), type(super), Index{0}, counted(fields_), counted(methods_), Index{0}});
    return join({Index{0xcafe}, Index{0xbabe}, Index{0}, Index{version}, Index{constants_.size() + 1}, pool_, rest});
  }

 private:
  Index constant(const std::string& bytes) {
    auto [entry, added] = constants_.emplace(bytes, constants_.size() + 1);
    if (added) pool_ += bytes;
    return {entry->second};
  }
  static std::string counted(const std::vector<std::string>& items) {
    std::string bytes = join({Index{items.size()}});
    for (const std::string& item : items) bytes += item;
    return bytes;
  }

  std::map<std::string, size_t> constants_;
  std::string pool_;
  std::vector<std::string> fields_, methods_;
};

/// Either `file` or `error` is set.
struct Parsed : Pinned {
  explicit Parsed(const std::string& text, const ParseOptions& options = {}) : bytes(text.begin(), text.end()) {
    auto result = parse_class(bytes, options);
    if (!result.ok()) {
      error = result.error().message;
      return;
    }
    words = std::move(result).value();
    file = {bytes.data(), reinterpret_cast<const ClassIndex*>(words.data())};
  }

  std::vector<u8> bytes;
  std::vector<u32> words;
  ClassFile file;
  std::string error;
};

/// Made extends p/Base, whose members are protected. Missing cannot be loaded.
class FakeOracle final : public TypeOracle {
 public:
  Result<bool> is_assignable(Name from, Name to) override {
    questions.push_back(concat(from, " to ", to));
    return TRY(is_interface(to)) || (from == "Made" && to == "p/Base");
  }
  Result<bool> is_interface(Name name) override {
    if (name == "Missing") return Thrown{};
    return name == "java/lang/Runnable";
  }
  bool is_protected_elsewhere(Name holder, Name /*name*/, Name /*descriptor*/) override { return holder == "p/Base"; }

  std::vector<std::string> questions;
};

}  // namespace carafe
