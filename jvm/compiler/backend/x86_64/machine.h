// x86-64, as the register allocator sees it. r10, r11 and xmm15 are never allocated: each node's code may change them.
#pragma once

#include "compiler/backend/allocation.h"
#include "cpu/x86_64/conventions.h"

namespace carafe::compiler {

constexpr Register kScratch = kR10, kScratch2 = kR11;
constexpr Place kFloatingScratch = kFirstFloating + 15;

/// Whether the node is a constant that an instruction's 32-bit field can hold.
inline bool is_immediate(const Node* node) {
  return node->is_constant() && node->immediate == static_cast<i32>(node->immediate);
}
/// The whole displacement of an access, if its index is a constant that can be part of it.
std::optional<i32> constant_displacement(const Node* access);

class X64Machine final : public Machine {
 public:
  X64Machine(Graph& graph, const CallingConvention& java, const CallingConvention& native);

  Use use_of(const Node* node, size_t input) const override;
  std::span<Passing> passing_of(const Node* node) override;
  std::span<Passing> parameters() override { return parameters_; }

 private:
  template <class TypeAt>
  std::span<Passing> assign(const CallingConvention& convention, size_t count, TypeAt type_at);

  const Graph& graph_;
  Arena& arena_;
  const CallingConvention& java_;
  const CallingConvention& native_;
  std::span<Passing> parameters_;
};

}  // namespace carafe::compiler
