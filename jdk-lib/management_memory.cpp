// Memory pools and their managers. The heap is one pool, with the one collector; no pool has thresholds.
#include <algorithm>

#include "jdk-lib/management.h"
#include "model/low_memory.h"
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
  Handle<> name = thread.handle(TRY(make_string(thread, pool.name)));
  Handle<> bean = thread.handle(TRY(call_static(thread, kFactory, "createMemoryPool",
                                                "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;",
                                                {name, is_heap, kUndefined, kUndefined}))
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
}

}  // namespace carafe::jdk
