#include "cache/stored_profiles.h"

#include "cache/store.h"
#include "compiler/vm/class_names.h"

namespace carafe::cache {
namespace {

using namespace compiler;

Key key_of(Method& method) { return Key(Kind::Profile, method.holder->content_hash(), u64{method.slot()}); }

}  // namespace

bool has_stored_profile(Method& method) { return find(key_of(method)).has_value(); }

void load_stored_profile(Method& method, Profile& profile) {
  std::optional<Record> stored = find(key_of(method));
  if (!stored) return;
  RecordReader record(*stored);
  std::ranges::copy(record.get_all<u32>(), profile.cells().begin());
  for (TypeRecord& types : profile.type_records()) {
    for (u32& klass : types.classes) {
      if (klass != 0)
        klass = static_cast<u32>(address_of(find_by_lasting_name(record.get_text(), *method.holder->loader)));
    }
    close_gaps(types);
  }
}

void store_profiles() {
  if (!is_writable()) return;
  Profile::for_each([](Method& method, Profile& profile) {
    // A few more counts are not worth a record.
    u32 heat = profile.heat();
    u32 stored = std::exchange(profile.header.stored_heat, heat);
    if (stored != UINT32_MAX && heat <= stored + stored / 8) return;
    std::vector<u32> cells(profile.cells().begin(), profile.cells().end());
    std::vector<std::string> names;
    for (TypeRecord& types : reinterpret_cast<Profile*>(cells.data())->type_records()) {
      for (u32& klass : types.classes) {
        if (klass != 0) names.push_back(lasting_name_of(*pointer_at<Class>(std::exchange(klass, 1))));
      }
    }
    RecordWriter record;
    record.put_all(cells);
    for (const std::string& name : names) record.put_all(name);
    add(key_of(method), record.bytes());
  });
}

}  // namespace carafe::cache
