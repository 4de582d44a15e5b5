#include "cache/cache.h"

#include "base/flags.h"
#include "cache/plan.h"
#include "cache/statistics.h"
#include "cache/store.h"
#include "cache/stored_code.h"
#include "cache/stored_profiles.h"
#include "interpreter/interpreter.h"
#include "model/class.h"
#include "runtime/hooks.h"

namespace carafe::cache {
namespace {

/// A small class is verified about as fast as it is looked up, and generated ones, often new in each run, are small.
bool is_worth_storing(const Class* klass) { return klass->file.bytes().size() > 1000; }

Key verification_key(Class* klass) { return Key(Kind::Verification, klass->content_hash()); }

}  // namespace

void start(const std::string& home, Name program) {
  open(home, program);
  read_plan(program);
  hooks.find_verification = [](Class* klass) {
    std::optional<Record> questions = is_worth_storing(klass) ? find(verification_key(klass)) : std::nullopt;
    if (questions) count(Event::VerificationReused);
    return questions;
  };
  hooks.store_verification = [](Class* klass, Bytes questions) {
    if (is_worth_storing(klass) && is_writable()) add(verification_key(klass), questions);
  };

  if (is_writable()) interpreter::on_resolution = plan_resolution;
  hooks.before_exit = [] {
    store_profiles();
    store_plan();
    close();
  };
  if (flags.use_cache) compiler::code_store = &stored_code();
}

}  // namespace carafe::cache
