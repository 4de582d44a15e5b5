#include "serviceability/heap_dump.h"

#include <algorithm>
#include <bitset>
#include <cerrno>
#include <cstring>
#include <memory>
#include <unordered_map>

#include "model/loader.h"
#include "model/references.h"
#include "os/attach.h"
#include "os/stored_files.h"
#include "os/system.h"
#include "runtime/frames.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/monitors.h"

namespace carafe::tools {
namespace {

template <class Action>
class Visitor final : public RootVisitor {
 public:
  explicit Visitor(Action action) : action_(action) {}
  bool visit(Object** slot) override {
    action_(*slot);
    return true;
  }

 private:
  Action action_;
};

void visit_own_roots(Thread& thread, RootVisitor& visitor) {
  for (Object** slot : {&thread.pending_exception, &thread.current_thread, &thread.scoped_value_cache})
    visitor.visit_nullable(slot);
  thread.handles.visit(visitor);
}

/// The format is that of OpenJDK's `jmap`: "JAVA PROFILE 1.0.2". An object's id is its address, and a class's its
/// mirror's.
class Dump {
 public:
  explicit Dump(std::FILE* file) : file_(file) {}

  void write(const StopTheWorld& world) {
    constexpr char kMagic[] = "JAVA PROFILE 1.0.2";
    std::fwrite(kMagic, 1, sizeof kMagic, file_);
    put<u32>(sizeof(u64));
    put<u64>(os::wall_time() / 1'000'000);
    std::fwrite(body_.data(), 1, body_.size(), file_);
    body_.clear();

    std::vector<Class*> classes;
    for_each_object(world, [&](Object* object) {
      if (is_class(object)) classes.push_back(class_of_mirror(object));
    });
    for (Class* klass : classes) name_class(*klass);
    write_trace(kNoTrace, 0, {});
    for (u32 serial = 1; Thread * thread : world.threads()) write_stack(*thread, serial++);

    for (Class* klass : classes) write_class(*klass);
    for (u32 serial = 1; Thread * thread : world.threads()) write_roots(*thread, serial++);
    Visitor globals([&](Object* object) { begin(kUnknownRoot, object); });
    strong_roots().visit(globals, false);
    ClassGroup::for_each([&](ClassGroup& group) {
      if (group.is_permanent) group.roots.visit(globals, false);
    });
    for_each_object(world, [&](Object* object) {
      if (!is_class(object))
        object->klass()->is_array() ? write_array(static_cast<Array*>(object)) : write_instance(object);
    });
    end_record(kSegment);
    end_record(kEnd);
  }

 private:
  enum Record : u8 { kText = 1, kLoadedClass, kFrame = 4, kTrace, kSegment = 0x1C, kEnd = 0x2C };
  enum Part : u8 {
    kFrameRoot = 3,
    kThreadRoot = 8,
    kClass = 0x20,
    kInstance,
    kObjectArray,
    kPrimitiveArray,
    kUnknownRoot = 0xFF
  };
  static constexpr u32 kNoTrace = 1;

  static bool is_class(Object* object) {
    return object->klass() == known::mirror_class && !class_of_mirror(object)->is_primitive();
  }
  /// The primitives have the same codes as in the VM.
  static u8 code_of(Type type) { return type == Type::Reference ? 2 : static_cast<u8>(type); }
  static int size_in_dump(Type type) { return type == Type::Reference ? 8 : size_of(type); }

  void put_bytes(u64 value, int count) {
    while (count-- > 0) body_.push_back(static_cast<char>(value >> 8 * count));
  }
  template <class T>
  void put(u64 value) {
    put_bytes(value, sizeof(T));
  }
  void put(const Object* object) { put<u64>(address_of(object)); }
  void put_value(Object* object, size_t offset, Type type) {
    put_bytes(load_value(object, offset, type).bits, size_in_dump(type));
  }

  void write_header(Record record, size_t length) {
    std::string body = std::exchange(body_, {});
    put<u8>(record);
    put<u32>(0);
    put<u32>(length);
    std::fwrite(body_.data(), 1, body_.size(), file_);
    body_ = std::move(body);
  }
  void flush() {
    std::fwrite(body_.data(), 1, body_.size(), file_);
    body_.clear();
  }
  void end_record(Record record) {
    write_header(record, body_.size());
    flush();
  }
  void begin(Part part, Object* object) {
    if (body_.size() > MB) end_record(kSegment);
    put<u8>(part);
    put(object);
  }

  /// A new text is a record of its own, so no other may be under way.
  u64 id_of(Name text) {
    auto [entry, is_new] = texts_.emplace(text, texts_.size() + 1);
    if (is_new) {
      put<u64>(entry->second);
      body_ += text;
      end_record(kText);
    }
    return entry->second;
  }

  void name_class(Class& klass) {
    for (Field& field : klass.fields) id_of(field.name());
    u64 name = id_of(klass.name);
    put<u32>(serials_[&klass] = serials_.size() + 1);
    put(klass.mirror());
    put<u32>(kNoTrace);
    put<u64>(name);
    end_record(kLoadedClass);
  }

  void write_trace(u32 serial, u32 thread, std::span<const u64> frames) {
    for (size_t word : {size_t{serial}, size_t{thread}, frames.size()}) put<u32>(word);
    for (u64 frame : frames) put<u64>(frame);
    end_record(kTrace);
  }

  void write_stack(Thread& thread, u32 serial) {
    constexpr i32 kNativeLine = -3;
    std::vector<u64> frames;
    for (ActivationWalker walker(Frame(thread.last_frame), 0); const Activation* frame = walker.next();) {
      Method& method = *frame->method;
      const ClassFile& file = method.holder->file;
      u16 source = file.index().source_file;
      for (u64 id : {frames.emplace_back(++frame_count_), id_of(method.name()), id_of(method.descriptor()),
                     id_of(source != 0 ? file.utf8(source) : "")})
        put<u64>(id);
      put<u32>(serials_[method.holder->identity()]);
      put<u32>(method.is(kNative) ? kNativeLine : file.line_number(*method.info, frame->bci));
      end_record(kFrame);
    }
    write_trace(kNoTrace + serial, serial, frames);
  }

  void write_roots(Thread& thread, u32 serial) {
    if (thread.platform_thread == nullptr) return;
    begin(kThreadRoot, thread.platform_thread);
    put<u32>(serial);
    put<u32>(kNoTrace + serial);
    u32 depth = 0;
    Visitor locals([&](Object* object) {
      begin(kFrameRoot, object);
      put<u32>(serial);
      put<u32>(depth);
    });
    visit_own_roots(thread, locals);
    for (Frame frame(thread.last_frame); !frame.is_end(); frame = frame.caller()) {
      Activation activations[Activation::kMostPerFrame];
      frame.code()->visit_references(frame, locals);
      depth += frame.code()->activations(frame, activations);
    }
  }

  static u32 instance_bytes(const Class* klass) {
    u32 bytes = klass->super != nullptr ? instance_bytes(klass->super) : 0;
    for (const Field& field : klass->fields) bytes += field.is(kStatic) ? 0 : size_in_dump(field.type);
    return bytes;
  }

  void write_class(Class& klass) {
    begin(kClass, klass.mirror());
    put<u32>(kNoTrace);
    Object* none = nullptr;
    Object* super = klass.super != nullptr ? klass.super->mirror() : none;
    for (Object* each :
         {super, klass.loader->object(), none, known::mirror_protection_domain.get(klass.mirror()), none, none})
      put(each);
    put<u32>(instance_bytes(&klass));
    put<u16>(0);
    for (bool statics : {true, false}) {
      put<u16>(std::ranges::count(klass.fields, statics, [](const Field& field) { return field.is(kStatic); }));
      for (Field& field : klass.fields) {
        if (field.is(kStatic) != statics) continue;
        put<u64>(id_of(field.name()));
        put<u8>(code_of(field.type));
        if (statics) put_value(klass.mirror(), field.offset, field.type);
      }
    }
  }

  void write_instance(Object* object) {
    begin(kInstance, object);
    put<u32>(kNoTrace);
    put(object->klass()->mirror());
    put<u32>(instance_bytes(object->klass()));
    for (Class* klass = object->klass(); klass != nullptr; klass = klass->super) {
      for (Field& field : klass->fields) {
        if (!field.is(kStatic)) put_value(object, field.offset, field.type);
      }
    }
  }

  /// A record holds less than 4 GB, so an array that would take more is cut short.
  void write_array(Array* array) {
    Type type = array->klass()->type;
    size_t length = std::min<size_t>(array->length(), (4 * GB - 16 * MB) / size_in_dump(type)),
           bytes = length * size_in_dump(type);
    begin(type == Type::Reference ? kObjectArray : kPrimitiveArray, array);
    put<u32>(kNoTrace);
    put<u32>(length);
    type == Type::Reference ? put(array->klass()->mirror()) : put<u8>(code_of(type));
    bool ends_segment = bytes > MB;
    if (ends_segment) write_header(kSegment, body_.size() + bytes);
    for (size_t i = 0; i < length; i++) {
      put_value(array, Array::elements_offset(type) + i * size_of(type), type);
      if (ends_segment && (body_.size() > MB || i + 1 == length)) flush();
    }
  }

  std::FILE* file_;
  std::string body_;
  std::unordered_map<Name, u64> texts_;
  std::unordered_map<const Class*, u32> serials_;
  u64 frame_count_ = 0;
};

}  // namespace

void for_each_object(const StopTheWorld& world, const std::function<void(Object*)>& visit) {
  std::vector<std::unique_ptr<std::bitset<MB / kObjectAlignment>>> seen(32 * GB / MB);
  std::vector<Object*> pending;
  auto reach = [&](Object* object) {
    if (object == nullptr) return;
    auto& bits = seen[address_of(object) / MB];
    if (bits == nullptr) bits = std::make_unique<std::bitset<MB / kObjectAlignment>>();
    auto bit = (*bits)[address_of(object) % MB / kObjectAlignment];
    if (!bit) pending.push_back(object);
    bit = true;
  };
  Visitor roots(reach);
  for (Thread* thread : world.threads()) {
    reach(thread->platform_thread);
    visit_own_roots(*thread, roots);
    for (Frame frame(thread->last_frame); !frame.is_end(); frame = frame.caller())
      frame.code()->visit_references(frame, roots);
  }
  strong_roots().visit(roots, false);
  ClassGroup::for_each([&](ClassGroup& group) { group.roots.visit(roots, false); });
  while (!pending.empty()) {
    Object* object = pending.back();
    pending.pop_back();
    visit(object);
    for_each_slot(object, object->klass(), [&](HeapRef slot) { reach(slot.get()); });
    if (object->klass()->layout == Layout::Reference) reach(known::reference_referent.get(object));
  }
}

std::string class_histogram(Thread& thread) {
  struct Row {
    const Class* klass;
    unsigned long long instances, bytes;
  };
  std::unordered_map<const Class*, Row> by_class;
  StopTheWorld world(thread);
  for_each_object(world, [&](Object* object) {
    Row& row = by_class[object->klass()];
    row = {object->klass(), row.instances + 1, row.bytes + size_of(object, object->klass())};
  });
  std::vector<Row> rows;
  for (const auto& [klass, row] : by_class) rows.push_back(row);
  std::ranges::sort(rows, std::greater(), &Row::bytes);

  std::string text = " num     #instances         #bytes  class name (module)\n" + std::string(55, '-') + '\n';
  char numbers[80];
  Row total{};
  for (int rank = 1; const Row& row : rows) {
    std::snprintf(numbers, sizeof numbers, "%4d: %13llu  %13llu  ", rank++, row.instances, row.bytes);
    const Module& module = *row.klass->module();
    text += concat(numbers, row.klass->external_name(),
                   module.is_named() ? concat(" (", module.name, '@', module.version, ')') : "", '\n');
    total = {nullptr, total.instances + row.instances, total.bytes + row.bytes};
  }
  std::snprintf(numbers, sizeof numbers, "Total %13llu  %13llu\n", total.instances, total.bytes);
  return text + numbers;
}

Result<u64, std::string> dump_heap(Thread& thread, const std::string& path) {
  std::FILE* file = os::create_private_file(path);
  if (file == nullptr) return Failure{std::string(std::strerror(errno))};
  Dump(file).write(StopTheWorld(thread));
  bool is_whole = std::ferror(file) == 0;
  if (std::fclose(file) != 0 || !is_whole) return Failure{std::string(std::strerror(errno))};
  return os::status_of(path).value_or(os::FileStatus()).size;
}

}  // namespace carafe::tools
