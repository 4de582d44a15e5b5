// A parsed class's index in a record, from which it is used in place.
#pragma once

#include "base/records.h"
#include "classfile/class_file.h"

namespace carafe::cache {

inline void put_index(RecordWriter& record, const ClassIndex& index) {
  record.put_all(std::span(reinterpret_cast<const u32*>(&index), index.size / sizeof(u32)));
}

inline const ClassIndex* get_index(RecordReader& record) {
  return reinterpret_cast<const ClassIndex*>(record.get_all<u32>().data());
}

}  // namespace carafe::cache
