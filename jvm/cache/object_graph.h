// Stores a graph of the class library's objects, and makes it again in a later run.
//
// Identity is kept where it can be seen. An identity hash stays the same, an interned string is interned again, and a
// class's mirror or the value of a static final field, such as an enum constant, is not copied but found anew.
// A class loader is always copied: no initializer could give it before the graph is there.
#pragma once

#include <functional>
#include <span>

#include "base/records.h"
#include "model/class.h"
#include "runtime/thread.h"

namespace carafe::cache {

struct GraphRules {
  /// Classes whose static finals will be set from the graph, so that their values belong to it.
  std::function<bool(const Class&)> takes_statics_from_graph;
  /// Fields that are stored as null.
  std::span<Field* const> dropped_fields;
};

/// False if the roots reach an object that cannot be stored. Reaches no safepoint.
bool write_objects(Thread& thread, std::span<Object* const> roots, const GraphRules& rules, RecordWriter& record);

struct RestoredGraph {
  Handle<ObjectArray> roots;    // null if the record does not fit this run
  std::vector<Class*> classes;  // of its objects: to be initialized before any of those is used
};

/// Initializes the classes whose static finals the graph refers to.
Result<RestoredGraph> read_objects(Thread& thread, RecordReader& record);

}  // namespace carafe::cache
