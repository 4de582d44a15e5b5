// The C++ that compiled code calls directly, by its number.
#include "compiler/vm/leaves/leaves.h"

#include "compiler/vm/compiled_method.h"
#include "cpu/x86_64/math_functions.h"
#include "runtime/slow_paths.h"

namespace carafe::compiler {
namespace {

void clone(Object* from, Object* to) {
  Class* klass = from->klass();
  size_t size =
      klass->is_array() ? Array::size_for(klass->type, static_cast<Array*>(from)->length()) : klass->instance_size;
  // As in clone_object, a new object's cards do not matter.
  std::memcpy(&to->at<u8>(Object::kHeaderSize), &from->at<u8>(Object::kHeaderSize), size - Object::kHeaderSize);
}

Address address_of_stand_in(const StandIn& row) {
  using enum StandIn::Family;
  size_t position = &row - std::ranges::lower_bound(kStandIns, row.family, {}, &StandIn::family);
  switch (row.family) {
    case Vector: return vector_stand_in(position);
    case Sort: return sort_stand_in(position);
    case Digest: return digest_stand_in(position);
    case Cipher: return cipher_stand_in(position);
    case Number: return number_stand_in(position);
    case Math: return math_function(row.name);
  }
  UNREACHABLE();
}

}  // namespace

u32 inherited_offset(Object* object, Name name) {
  Class* klass = object->klass();
  while (std::ranges::count(klass->fields, name, &Field::name) == 0) klass = klass->super;
  return offset_of_field(klass, name);
}

Address address_of_leaf(Leaf leaf) {
  if (static_cast<u8>(leaf) >= kFirstStandIn)
    return address_of_stand_in(kStandIns[static_cast<u8>(leaf) - kFirstStandIn]);
  auto address = [](auto* function) { return reinterpret_cast<Address>(function); };
  switch (leaf) {
    case Leaf::FloatRemainder: return address(slow_path::float_remainder);
    case Leaf::DoubleRemainder: return address(slow_path::double_remainder);
    case Leaf::IdentityHash: return address(slow_path::identity_hash);
    case Leaf::Clone: return address(clone);
  }
  UNREACHABLE();
}

}  // namespace carafe::compiler
