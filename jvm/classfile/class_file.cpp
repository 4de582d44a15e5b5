#include "classfile/class_file.h"

namespace carafe {

BootstrapMethod ClassFile::bootstrap(u32 i) const {
  const auto* offsets = reinterpret_cast<const u32*>(methods().data() + index_->method_count);
  const u8* at = bytes_ + offsets[read_u16(body(i))];
  return {read_u16(at), read_u16(at + 2), at + 4};
}

std::optional<Bytes> ClassFile::attribute(u32 table, Name name) const {
  std::optional<Bytes> first;
  for_each_attribute(table, name, [&](Bytes contents) {
    if (!first) first = contents;
  });
  return first;
}

int ClassFile::line_number(const MethodInfo& method, u32 bci) const {
  if (method.code == 0) return -1;
  // The entries come in any order. The first that starts at the bci wins, or else the last of the nearest before it.
  int line = -1;
  u32 nearest = 0;
  for_each_attribute(code_attributes(method), "LineNumberTable", [&](Bytes table) {
    for (size_t at = 2; at < table.size() && (nearest != bci || line < 0); at += 4) {
      u16 start = read_u16(&table[at]);
      if (start > bci || start < nearest) continue;
      nearest = start;
      line = read_u16(&table[at + 2]);
    }
  });
  return line;
}

}  // namespace carafe
