#include "cache/stored_code.h"

#include <algorithm>

#include "cache/plan.h"
#include "cache/statistics.h"
#include "cache/store.h"
#include "cache/stored_profiles.h"
#include "classfile/descriptor.h"
#include "compiler/vm/class_names.h"
#include "compiler/vm/code_registry.h"
#include "runtime/access.h"
#include "runtime/class_loading.h"
#include "runtime/initialization.h"
#include "runtime/members.h"
#include "runtime/resolution.h"

namespace carafe::cache {
namespace {

using namespace compiler;
using Fact = FactLog::Fact;
using Outcome = CodeStore::Outcome;
using Attempt = CodeStore::Attempt;

struct StoredFile {
  u64 content_hash;
  u64 slot;
};

Key key_of(Method& method, const Request& request) {
  u64 place = request.loop ? u64{1} << 32 | u32{request.loop->monitors} << 16 | request.loop->bci : 0;
  return Key(Kind::Code, method.holder->content_hash(),
             u64{method.slot()} << 40 | static_cast<u64>(request.level) << 36 | place);
}

template <class T>
std::vector<T> get_vector(RecordReader& record) {
  std::span<const T> values = record.get_all<T>();
  return {values.begin(), values.end()};
}

/// Does ahead of time what the program had done by the time of the compilation, as far as that takes no Java code.
class Preparation {
 public:
  Preparation(Thread& thread, const VmOracle& oracle) : thread_(thread), oracle_(oracle) {}

  Result<void> for_query(Query query) {
    using enum Question;
    auto* klass = pointer_at<Class>(oracle_.address_at(query.slot));
    auto* method = pointer_at<Method>(oracle_.address_at(query.slot));
    switch (query.question) {
      case ArrayOf: TRY(array_class_of(thread_, klass)); break;
      case IsInitialized: return initialize_class(thread_, klass);
      case AboutMethod: return link_class(thread_, method->holder);
      case ClassAt: TRY(resolve_class(thread_, klass, query.argument)); break;
      case FieldAt: return for_member(method->holder, query.argument);
      case CallAt: return for_member(klass, query.argument);
      case CallSiteAt: TRY(resolve_call_instruction(thread_, method, query.argument)); break;
      case ConstantAt: TRY(resolve_constant(thread_, klass, query.argument)); break;
      case NamedClass: {
        auto [is_boot, name] = loadable_name(oracle_.class_names[query.argument - 1]);
        Loader* loader = is_boot ? &Loader::boot() : application_loader();
        if (!name.empty() && loader != nullptr) TRY(try_load_class(thread_, *loader, name));
        break;
      }
      case DeclaredClass: {
        Bytes rest = klass->file.bytes().subspan(query.argument);
        TRY(load_type(thread_, *klass->loader,
                      first_descriptor({reinterpret_cast<const char*>(rest.data()), rest.size()})));
        break;
      }
      default: break;
    }
    return {};
  }

 private:
  Result<void> for_member(Class* from, u32 index) {
    Class* named = TRY(resolve_class(thread_, from, from->file.member_class(index)));
    auto [name, descriptor] = from->file.member(index);
    Class* holder = nullptr;
    u16 flags = 0;
    if (Field* field = descriptor[0] != '(' ? lookup_field(named, name, descriptor) : nullptr) {
      holder = field->holder;
      flags = field->info->flags;
    } else if (Method* method = lookup_method(named, name, descriptor)) {
      holder = method->holder;
      flags = method->flags;
    }
    if (holder == nullptr) return {};
    if ((flags & kPrivate) != 0) TRY(can_access_member(thread_, from, named, holder, flags));
    if (holder->loader == from->loader) return {};
    for (size_t at = descriptor.find('L'); at != Name::npos; at = descriptor.find('L', descriptor.find(';', at))) {
      for (Class* user : {from, holder})
        TRY(load_type(thread_, *user->loader, first_descriptor(descriptor.substr(at))));
    }
    return {};
  }

  Thread& thread_;
  const VmOracle& oracle_;
};

Event reason_for_change(Question question) {
  if (is_revocable(question)) return Event::CodeOfChangedHierarchy;
  bool is_value = question == Question::FieldValue || question == Question::Cpu || question == Question::ClassOf;
  return is_value ? Event::CodeOfChangedValue : Event::CodeOfChangedClass;
}

/// Whether a question that has no answer now may get one as the program goes on.
bool may_get_answer(Query query, const VmOracle& oracle) {
  auto* klass = pointer_at<Class>(oracle.address_at(query.slot));
  switch (query.question) {
    case Question::OnlyTarget: return klass->is(kAbstract);
    case Question::OnlyImplementor: return klass->implementor.acquire() == nullptr;
    case Question::Cpu:
    case Question::IsSubtype:
    case Question::HasNoFinalizers: return false;
    default: return true;
  }
}

Attempt stale(Event reason) {
  count(reason);
  return {Outcome::Stale};
}

/// The thread is Running. Gives nothing if every fact holds.
std::optional<Attempt> replay(Thread& thread, std::span<const Fact> facts, std::span<const StoredFile> files,
                              VmOracle& oracle) {
  SafeScope as_the_oracle_expects(thread);
  // A class's file is compared as soon as it has a slot, since later questions name constants by their index in it.
  auto compare_new_files = [&]() -> std::optional<Attempt> {
    for (; !files.empty() && files[0].slot < oracle.slot_count(); files = files.subspan(1)) {
      auto* klass = pointer_at<Class>(oracle.address_at(files[0].slot));
      // A method handle moves on to other hidden classes as it is used.
      if (klass->content_hash() != files[0].content_hash)
        return klass->is_hidden ? Attempt{Outcome::Early} : stale(Event::CodeOfChangedClass);
    }
    return {};
  };
  for (const Fact& fact : facts) {
    if (std::optional<Attempt> failed = compare_new_files()) return failed;
    size_t slots = oracle.slot_count();
    if (is_as_good(oracle.answer(fact.query), fact)) continue;
    oracle.forget_slots_from(slots);
    {
      RunningScope running(thread);
      HandleMark mark(thread);
      JavaAvoided avoided(thread);
      if (!Preparation(thread, oracle).for_query(fact.query).ok()) {
        bool awaits = fact.query.question == Question::IsInitialized;
        return Attempt{Outcome::Early, awaits ? pointer_at<Class>(oracle.address_at(fact.query.slot)) : nullptr};
      }
    }
    Answer answer = oracle.answer(fact.query);
    if (is_as_good(answer, fact)) continue;
    bool is_unset = fact.query.question == Question::FieldValue && answer.as<ValueFacts>().is_default();
    bool is_on_handle = fact.query.question == Question::HandleTarget;
    bool is_early = is_unset || is_on_handle || (answer == Answer() && may_get_answer(fact.query, oracle));
    return is_early ? Attempt{Outcome::Early} : stale(reason_for_change(fact.query.question));
  }
  return compare_new_files();
}

class StoredCode final : public CodeStore {
 public:
  Attempt install(Thread& thread, Method& method, const Request& request) override {
    static thread_local std::vector<u8> spare;
    std::vector<u8> buffer = std::move(spare);
    Record stored = copy(key_of(method, request), buffer).value_or(Record());
    Attempt attempt = stored.size() > sizeof(kDiscarded) ? install_from(thread, method, request, RecordReader(stored))
                                                         : Attempt{Outcome::Absent};
    spare = std::move(buffer);
    if (attempt.outcome == Outcome::Installed) count(Event::CodeReused);
    if (attempt.outcome == Outcome::Installed && !request.loop) plan_code(method);
    return attempt;
  }

  void discard(Method& method, const Request& request) override { add(key_of(method, request), bytes_of(kDiscarded)); }
  bool has_profile(Method& method) override { return has_stored_profile(method); }
  void load_profile(Method& method, Profile& profile) override { load_stored_profile(method, profile); }

  bool wants_code() const override { return is_writable(); }

  void keep(Method& method, const Request& request, const MachineCode& code, const FactLog& log,
            const VmOracle& oracle) override {
    std::vector<Fact> facts;
    std::ranges::copy_if(log.facts, std::back_inserter(facts), is_relied_on);
    std::vector<StoredFile> files;
    for (const FactLog::File& file : log.files) {
      auto slot = static_cast<u16>(file.klass);
      files.push_back({pointer_at<Class>(oracle.address_at(slot))->content_hash(), slot});
    }
    std::ranges::sort(files, {}, &StoredFile::slot);
    RecordWriter record;
    record.put(oracle.class_names.size());
    for (const std::string& name : oracle.class_names) record.put_all(name);
    record.put_all(facts);
    record.put_all(files);
    record.put(code.is_loop_entry);
    record.put(code.is_revocable);
    record.put_all(code.bytes);
    record.put_all(code.relocations);
    record.put_all(code.sites.sites);
    record.put_all(code.sites.scopes);
    record.put_all(code.sites.stream);
    record.put_all(code.sites.objects);
    record.put_all(code.sites.classes);
    add(key_of(method, request), record.bytes());
    count(Event::CodeStored);
    if (!request.loop) plan_code(method);
  }

 private:
  static constexpr u64 kDiscarded = 0;

  static Attempt install_from(Thread& thread, Method& method, const Request& request, RecordReader record) {
    VmOracle oracle(thread, method);
    for (size_t left = record.get<size_t>(); left > 0; left--) oracle.class_names.emplace_back(record.get_text());
    std::span<const Fact> facts = record.get_all<Fact>();
    if (std::optional<Attempt> failed = replay(thread, facts, record.get_all<StoredFile>(), oracle)) return *failed;
    MachineCode code;
    code.is_loop_entry = record.get<bool>();
    code.is_revocable = record.get<bool>();
    code.bytes = get_vector<u8>(record);
    code.relocations = get_vector<Relocation>(record);
    code.sites.sites = get_vector<Site>(record);
    code.sites.scopes = get_vector<InlinedMethod>(record);
    code.sites.stream = get_vector<u8>(record);
    code.sites.objects = get_vector<ObjectSlot>(record);
    code.sites.classes = get_vector<ClassSlot>(record);
    bool is_installed = code_registry.publish(thread, method, request, std::move(code), facts, oracle) != nullptr;
    return is_installed ? Attempt{Outcome::Installed} : stale(Event::CodeOfChangedHierarchy);
  }
};

}  // namespace

CodeStore& stored_code() {
  static StoredCode store;
  return store;
}

}  // namespace carafe::cache
