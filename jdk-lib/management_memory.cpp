// Memory pools and their managers. The heap is one pool, with the one collector; only it has thresholds, which are
// tested after collections.
#include <algorithm>
#include <array>

#include "jdk-lib/management.h"
#include "jdk-lib/signals.h"
#include "model/low_memory.h"
#include "os/system.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

constexpr i64 kUndefined = -1;

struct Usage {
  size_t used, committed;
  i64 most = kUndefined;
};

Usage heap_usage() {
  size_t used = heap::used_bytes();
  return {used, std::max(used, heap::committed_bytes()), static_cast<i64>(heap::max_bytes())};
}

Usage all_in_use(size_t bytes) { return {bytes, bytes}; }

struct Pool {
  Name name, manager_name;
  Usage (*usage)();
  Root bean = nullptr, manager = nullptr;
};

Pool pools[] = {{"Heap", "Carafe Collector", heap_usage},
                {"Metaspace", "Metaspace Manager", [] { return all_in_use(low_memory::used()); }},
                {"CodeCache", "CodeCacheManager", [] { return all_in_use(code_space::used()); }}};
Pool& heap_pool = pools[0];

Result<void> make_beans(Thread& thread, Pool& pool) {
  constexpr Name kFactory = "sun/management/ManagementFactoryHelper";
  constexpr Name kCollectorFactory = "com/sun/management/internal/GarbageCollectorExtImpl";
  bool is_heap = &pool == &heap_pool;
  i64 threshold = is_heap ? 0 : kUndefined;
  Handle<> name = thread.handle(TRY(make_string(thread, pool.name)));
  Handle<> bean = thread.handle(TRY(call_static(thread, kFactory, "createMemoryPool",
                                                "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;",
                                                {name, is_heap, threshold, threshold}))
                                    .object());
  name = thread.handle(TRY(make_string(thread, pool.manager_name)));
  // The module jdk.management, with the richer bean, may be left out.
  bool has_extension = TRY(try_load_class(thread, Loader::boot(), kCollectorFactory)) != nullptr;
  Value manager =
      TRY(is_heap ? call_static(thread, has_extension ? kCollectorFactory : kFactory, "createGarbageCollector",
                                "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;",
                                {name, Handle<>()})
                  : call_static(thread, kFactory, "createMemoryManager",
                                "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;", {name}));
  pool.manager = strong_roots().add(manager.object());
  pool.bean = strong_roots().add(bean.get());
  return {};
}

/// The `wanted` bean of each pool, or only of the one whose other bean is `related`.
jobjectArray list_beans(JNIEnv* env, Name interface, Root Pool::*wanted, jobject related) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    static std::mutex mutex;
    VmLock lock(thread, mutex);
    std::vector<Root> beans;
    for (Pool& pool : pools) {
      if (pool.bean == nullptr) TRY(make_beans(thread, pool));
      if (related == nullptr || object_of(related) == *pool.bean || object_of(related) == *pool.manager)
        beans.push_back(pool.*wanted);
    }
    return make_array(thread, TRY(load_boot_class(thread, interface)), beans,
                      [](Root bean) { return Result<Object*>(*bean); });
  });
}

jobjectArray get_pools(JNIEnv* env, jobject manager) {
  return list_beans(env, "java/lang/management/MemoryPoolMXBean", &Pool::bean, manager);
}

jobjectArray get_managers(JNIEnv* env, jobject pool) {
  return list_beans(env, "java/lang/management/MemoryManagerMXBean", &Pool::manager, pool);
}

Pool& pool_of(Object* bean) {
  return *std::ranges::find_if(pools, [&](const Pool& pool) { return *pool.bean == bean; });
}

Result<Handle<>> make_usage(Thread& thread, Usage usage) {
  return construct(thread, TRY(load_boot_class(thread, "java/lang/management/MemoryUsage")), "(JJJJ)V",
                   {kUndefined, static_cast<i64>(usage.used), static_cast<i64>(usage.committed), usage.most});
}

/// The heap's usage with another number of bytes in use.
Usage heap_holding(size_t bytes) {
  Usage usage = heap_usage();
  usage.used = std::min(bytes, heap::max_bytes());
  usage.committed = std::max(usage.committed, usage.used);
  return usage;
}

jobject get_pool_usage(JNIEnv* env, jobject bean) {
  return in_vm(env, [&](Thread& thread) { return make_usage(thread, pool_of(object_of(bean)).usage()); });
}

/// The other pools only grow.
jobject get_peak_usage(JNIEnv* env, jobject bean) {
  return in_vm(env, [&](Thread& thread) {
    Pool& pool = pool_of(object_of(bean));
    if (&pool != &heap_pool) return make_usage(thread, pool.usage());
    return make_usage(thread, heap_holding(std::max(heap::used_bytes(), heap::statistics().most_before_collection)));
  });
}

jobject get_collection_usage(JNIEnv* env, jobject bean) {
  return in_vm(env, [&](Thread& thread) -> Result<Handle<>> {
    if (&pool_of(object_of(bean)) != &heap_pool) return Handle<>();
    return make_usage(thread, heap_holding(heap::statistics().after_last_collection));
  });
}

jobject get_usage(JNIEnv* env, jboolean of_heap) {
  return in_vm(env, [&](Thread& thread) {
    return make_usage(thread, of_heap != 0 ? heap_usage() : all_in_use(low_memory::used() + code_space::used()));
  });
}

/// A collection, with the usage of each pool before and after it.
struct Collected {
  i64 number = 0, start = 0, end = 0;
  bool is_full = false;
  bool has_traced_all = false;  // so the old garbage is gone too
  Usage usage[2][std::size(pools)] = {};
};

/// The latest, which change only while the world is stopped.
std::array<Collected, 64> collections;
std::atomic<u32> collections_seen;
std::atomic<bool> notifies;

void note_collection(bool has_ended, bool is_full) {
  Collected& latest = collections[collections_seen % collections.size()];
  for (size_t i = 0; i < std::size(pools); i++) latest.usage[has_ended ? 1 : 0][i] = pools[i].usage();
  (has_ended ? latest.end : latest.start) = uptime_millis();
  if (!has_ended) return;
  latest.number = static_cast<i64>(heap::collection_count());
  static u32 markings = 0;
  latest.is_full = is_full;
  latest.has_traced_all = std::exchange(markings, heap::markings_ended()) != heap::markings_ended() || is_full;
  collections_seen++;
  os::wake_one(collections_seen);
}

Result<void> fill_usages(Thread& thread, Handle<ObjectArray> array, std::span<const Usage> usages) {
  for (size_t i = 0; i < usages.size(); i++) {
    Handle<> usage = TRY(make_usage(thread, usages[i]));
    heap::store(array.get(), i, usage.get());
  }
  return {};
}

/// As libmanagement_ext lays it out.
struct CollectionRecord {
  jlong number, start, end;
  jobjectArray usages[2];
  jint room_for_attributes;
  jvalue* attributes;
  jint attribute_count;
};

/// The library wants at least one attribute of the collector's own.
struct AttributeRecord {
  const char* name = "GcThreadCount";
  char type = 'I';
  const char* description = "Number of GC threads";
};

void get_last_collection(JNIEnv* env, jobject /*collector*/, CollectionRecord* record) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Collected last = collections[(collections_seen - 1) % collections.size()];
    record->number = last.number;
    record->start = last.start;
    record->end = last.end;
    record->attribute_count = 1;
    if (record->room_for_attributes > 0) record->attributes[0].i = static_cast<jint>(os::processor_count());
    for (int i : {0, 1}) TRY(fill_usages(thread, handle_of<ObjectArray>(record->usages[i]), last.usage[i]));
    return {};
  });
}

Result<void> notify(Thread& thread, Collected collected) {
  HandleMark mark(thread);
  Handle<> collector = Handle<>::at(heap_pool.manager);
  Handle<> builder = thread.handle(
      TRY(call_virtual(thread, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;", {collector}))
          .object());
  Handle<ObjectArray> usages[2];
  for (int i : {0, 1}) {
    usages[i] = thread.handle(TRY(allocate_object_array(
        thread, TRY(load_boot_class(thread, "java/lang/management/MemoryUsage")), std::size(pools))));
    TRY(fill_usages(thread, usages[i], collected.usage[i]));
  }
  Handle<> attributes = thread.handle(TRY(make_object_array(
      thread, {thread.handle(TRY(box(thread, Type::Int, Value(static_cast<i32>(os::processor_count())))))})));
  Handle<> info =
      TRY(construct(thread, TRY(load_boot_class(thread, "com/sun/management/GcInfo")),
                    "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;"
                    "[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
                    {builder, collected.number, collected.start, collected.end, usages[0], usages[1], attributes}));
  std::vector<Handle<>> texts;
  for (Name text : {heap_pool.manager_name, Name(collected.is_full ? "end of major GC" : "end of minor GC"),
                    Name(collected.is_full ? "Full Collection" : "Allocation Failure")})
    texts.push_back(thread.handle(TRY(make_string(thread, text))));
  TRY(call_virtual(thread, "createGCNotification",
                   "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
                   {collector, os::wall_time() / 1'000'000, texts[0], texts[1], texts[2], info}));
  return {};
}

/// A sun.management.Sensor of the heap: one for its usage, and one for what is left when all has been traced.
struct Sensor {
  std::atomic<Root> object;
  std::atomic<i64> threshold;
  bool is_on;
};
Sensor sensors[2];

/// libmanagement numbers the high and the low threshold of each in turn. The library keeps those two equal.
Sensor& sensor_of(jint kind) {
  constexpr jint kFirstKind = 901;
  return sensors[(kind - kFirstKind) / 2];
}

Result<void> test_sensor(Thread& thread, Sensor& sensor, Usage usage, bool repeats) {
  HandleMark mark(thread);
  bool is_over = sensor.threshold > 0 && static_cast<i64>(usage.used) >= sensor.threshold;
  bool was_on = std::exchange(sensor.is_on, is_over);
  if (was_on && !is_over) TRY(call_virtual(thread, "clear", "()V", {Handle<>::at(sensor.object)}));
  if (!is_over || (was_on && !repeats)) return {};
  Handle<> described = TRY(make_usage(thread, usage));
  TRY(call_virtual(thread, "trigger", "(ILjava/lang/management/MemoryUsage;)V",
                   {Handle<>::at(sensor.object), 1, described}));
  return {};
}

Result<void> tell_listeners(Thread& thread, Collected collected) {
  if (notifies) TRY(notify(thread, collected));
  TRY(test_sensor(thread, sensors[0], collected.usage[1][0], false));
  return collected.has_traced_all ? test_sensor(thread, sensors[1], collected.usage[1][0], true) : Result<void>();
}

void start_notification_thread() {
  static std::atomic<bool> has_thread = false;
  if (has_thread.exchange(true)) return;
  start_system_thread("Notification Thread", [told = collections_seen.load()](Thread& thread) mutable {
    for (;; told++) {
      while (told == collections_seen) {
        SafeScope safe(thread);
        os::wait_on(collections_seen, told);
      }
      // Listeners that are slow miss some.
      if (collections_seen - told < collections.size())
        tell_listeners(thread, collections[told % collections.size()]).leave_pending();
      thread.take_exception();
    }
  });
}

}  // namespace

void reset_peak_usage(Object* pool) {
  if (&pool_of(pool) == &heap_pool) heap::statistics().most_before_collection = 0;
}

void add_memory_functions(ManagementTable& table) {
  table.GetMemoryPools.set(get_pools);
  table.GetMemoryManagers.set(get_managers);
  table.GetMemoryPoolUsage.set(get_pool_usage);
  table.GetPeakMemoryPoolUsage.set(get_peak_usage);
  table.GetPoolCollectionUsage.set(get_collection_usage);
  table.GetMemoryUsage.set(get_usage);
  table.GetLastGCStat.set(get_last_collection);
  table.SetGCNotificationEnabled.set(+[](JNIEnv*, jobject, jboolean is_on) {
    notifies = is_on != 0;
    start_notification_thread();
  });
  table.SetPoolSensor.set(+[](JNIEnv* env, jobject, jint kind, jobject sensor) {
    in_vm(env, [&](Thread&) { sensor_of(kind).object = strong_roots().add(object_of(sensor)); });
    start_notification_thread();
  });
  table.SetPoolThreshold.set(
      +[](JNIEnv*, jobject, jint kind, jlong bytes) -> jlong { return sensor_of(kind).threshold.exchange(bytes); });
  table.GetGCExtAttributeInfo.set(+[](JNIEnv*, jobject, AttributeRecord* records, jint room) -> jint {
    if (room > 0) *records = {};
    return 1;
  });
  on_collection = note_collection;
}

}  // namespace carafe::jdk
