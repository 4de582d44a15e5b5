// The places where compiled code calls out, and what the collector, stack traces, exceptions and deoptimization need
// to know at each.
#pragma once

#include <span>
#include <vector>

#include "compiler/graph.h"

namespace carafe::compiler {

struct Site {
  u32 pc;       // the return address, from the start of the code
  u32 landing;  // where an exception goes, or 0
  u32 details;  // where its SiteDetails are in the stream
  u16 scope;
  u16 bci;

  bool operator==(const Site&) const = default;
};

struct InlinedMethod {
  MethodSlot method;
  u16 caller;  // a scope; scope 0 has none
  u16 caller_bci;

  bool operator==(const InlinedMethod&) const = default;
};

struct SiteTable {
  std::vector<Site> sites;  // by pc
  std::vector<InlinedMethod> scopes;
  std::vector<u8> stream;
  std::vector<ObjectSlot> objects;  // that states refer to
  std::vector<ClassSlot> classes;   // of virtual objects

  /// Full code has a site here, with no references, for a frame whose values have been taken out of it.
  static constexpr u32 kEmptiedPc = 1;

  const Site* find(u32 pc) const;
  bool operator==(const SiteTable&) const = default;
};

/// Where one value of a state is.
struct SavedValue {
  enum class Where : u8 { Nowhere, Register, Slot, Constant, Object, Virtual };
  Where where;
  Type kind;
  i64 detail;  // a Place, an offset from the frame pointer, the bits, a slot, or the number of a virtual object
};

/// Numbers in the stream take as few bytes as they need (LEB128, zigzagged).
class StreamReader {
 public:
  StreamReader(const SiteTable& table, size_t offset) : next_(table.stream.data() + offset) {}

  i64 number() {
    u64 bits = 0;
    for (int shift = 0;; shift += 7) {
      bits |= u64{*next_ & 0x7FU} << shift;
      if (*next_++ < 0x80) return static_cast<i64>(bits >> 1 ^ -(bits & 1));
    }
  }
  SavedValue value();

 private:
  const u8* next_;
};

/// In the stream it is followed by the offset of each slot that holds a reference, in words.
struct SiteDetails {
  SiteDetails() = default;
  explicit SiteDetails(StreamReader& stream);

  u32 state = 0;             // where its SavedState is, or 0
  u32 objects = 0;           // where its virtual objects are, or 0: how many, then each SavedObject
  Type result = Type::Void;  // of a call
  bool is_caught = false;
  bool is_returned_to = false;
  u32 reference_registers = 0;
  u32 reference_slots = 0;  // how many
};

/// In the stream it is followed by its values.
struct SavedState {
  explicit SavedState(StreamReader& stream);

  u32 outer;  // or 0
  u16 scope, bci;
  Resume resume;
  u32 local_count, operand_count, monitor_count;
};

/// In the stream it is followed by the offset, the Type and the value of each field.
struct SavedObject {
  explicit SavedObject(StreamReader& stream);

  u32 number;
  u32 klass;  // an index of SiteTable::classes
  i32 length;
  u32 field_count;
};

class Liveness;
struct Allocation;

/// A site of the node at some position of the Liveness.
struct EmittedSite {
  u32 pc, landing, position;
};

SiteTable make_site_table(Graph& graph, const Liveness& liveness, const Allocation& allocation,
                          std::span<const EmittedSite> sites);

}  // namespace carafe::compiler
