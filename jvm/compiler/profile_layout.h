// Where a method's profile keeps what. A profile is an array of 32-bit cells, laid out from the bytecode alone: a
// header, a record for each instruction that sees classes, counters, and a bit for each bci at which speculation has
// failed.
#pragma once

#include "classfile/class_file.h"
#include "compiler/containers.h"

namespace carafe::compiler {

/// The first classes that an instruction has seen, and how often.
struct TypeRecord {
  static constexpr u32 kRows = 3;

  u32 counts[kRows];
  u32 others;
  u32 classes[kRows];  // addresses; 0 in a free row
  u32 nulls;
};
constexpr u32 kTypeRecordCells = sizeof(TypeRecord) / sizeof(u32);

struct ProfileHeader {
  u32 size;  // this and the next two are in cells
  u32 counters, traps;
  u32 heat_at_start;  // of the present round of profiling
  u32 stored_heat;    // as the cache has it; UINT32_MAX if a trap has been added since
  u32 entries;
};
constexpr u32 kHeaderCells = sizeof(ProfileHeader) / sizeof(u32);
constexpr u32 kEntriesCell = offsetof(ProfileHeader, entries) / sizeof(u32);

class ProfileLayout {
 public:
  struct BackEdge {
    u32 target, cell;
  };

  ProfileLayout(Arena& arena, const ClassFile& file, const MethodInfo& info);

  /// A virtual call, a cast and an instanceof have a TypeRecord there. A conditional branch has a counter for going
  /// on and one for jumping, a switch one for each distinct target, and a backward goto one. Otherwise 0.
  u32 cell_at(u32 bci) const { return cells_[bci]; }
  /// Counts the exceptions that an entry of the exception table has caught.
  u32 cell_of_handler(u32 index) const { return header.counters + index; }

  ProfileHeader header{};
  List<BackEdge> back_edges;

 private:
  std::span<u32> cells_;
};

}  // namespace carafe::compiler
