#include "model/field_layout.h"

#include <algorithm>
#include <vector>

#include "model/loader.h"

namespace carafe {
namespace {

/// Two cache lines, since processors fetch them in pairs.
constexpr u32 kContentionPadding = 128;

/// Places fields from the largest down, with the references together, and fills alignment gaps with smaller ones.
class Packer {
 public:
  Packer(Class& klass, bool statics, u32 start) : end_(start) {
    for (auto field = klass.fields.rbegin(); field != klass.fields.rend(); ++field) {
      if (field->is(kStatic) != statics) continue;
      (field->type == Type::Reference ? references_ : by_shift_[size_shift_of(field->type)]).push_back(&*field);
    }
    place_all(by_shift_[3], 3);
    run_.count = references_.size();
    place_all(references_, 2);
    run_.offset = end_ - run_.count * sizeof(HeapRef);
    for (int shift = 2; shift >= 0; shift--) place_all(by_shift_[shift], shift);
  }

  u32 end() const { return end_; }
  ReferenceRun references() const { return run_; }

 private:
  void place_next(std::vector<Field*>& fields, int shift) {
    fields.back()->offset = end_;
    fields.pop_back();
    end_ += 1 << shift;
  }

  void place_all(std::vector<Field*>& fields, int shift) {
    if (fields.empty()) return;
    while (end_ % (1 << shift) != 0) {
      int filler = __builtin_ctz(end_);
      while (filler >= 0 && by_shift_[filler].empty()) filler--;
      if (filler >= 0) {
        place_next(by_shift_[filler], filler);
      } else {
        end_++;
      }
    }
    while (!fields.empty()) place_next(fields, shift);
  }

  std::vector<Field*> by_shift_[4], references_;  // last declared first
  u32 end_;
  ReferenceRun run_ = {};
};

bool is_contended(const Class& klass) {
  return (klass.file.index().annotations & kContended) != 0 ||
         std::ranges::any_of(klass.fields, [](const Field& field) { return field.has(kContended); });
}

}  // namespace

void lay_out_instance(Class& klass, u32 injected_bytes, bool injects_references) {
  u32 start = klass.super != nullptr ? klass.super->fields_end : Object::kHeaderSize;
  u32 padding = is_contended(klass) ? kContentionPadding : 0;
  if (injected_bytes != 0) {
    klass.injected_offset = align_up(start, 8);
    start = klass.injected_offset + injected_bytes;
  }
  Packer packer(klass, false, start + padding);
  klass.fields_end = packer.end() + padding;
  klass.instance_size = align_up(klass.fields_end, kObjectAlignment);

  std::span<const ReferenceRun> inherited;
  if (klass.super != nullptr) inherited = klass.super->reference_runs;
  ReferenceRun own = packer.references();
  if (klass.layout == Layout::Reference && klass.super->layout != Layout::Reference) {
    CHECK(klass.find_field("referent", "Ljava/lang/Object;")->offset == own.offset);
    own = {static_cast<u32>(own.offset + sizeof(HeapRef)), own.count - 1};
  }
  if (injects_references) {
    CHECK(own.offset == klass.injected_offset + injected_bytes);
    own = {klass.injected_offset, static_cast<u32>(own.count + injected_bytes / sizeof(HeapRef))};
  }
  if (own.count == 0) {
    klass.reference_runs = inherited;
    return;
  }
  bool adjoins = !inherited.empty() && inherited.back().offset + inherited.back().count * sizeof(HeapRef) == own.offset;
  std::span<ReferenceRun> runs = klass.group->array<ReferenceRun>(inherited.size() + (adjoins ? 0 : 1));
  std::ranges::copy(inherited, runs.begin());
  runs.back() = adjoins ? ReferenceRun{runs.back().offset, runs.back().count + own.count} : own;
  klass.reference_runs = runs;
}

void lay_out_statics(Class& klass, u32 mirror_instance_size) {
  Packer packer(klass, true, mirror_instance_size);
  klass.static_references = packer.references();
  klass.mirror_size = align_up(packer.end(), kObjectAlignment);
}

}  // namespace carafe
