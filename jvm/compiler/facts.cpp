#include "compiler/facts.h"

#include <algorithm>
#include <bit>

#include "base/check.h"

namespace carafe::compiler {

bool FactLog::holds_for(Oracle& oracle) const {
  // In order, and no further than the first difference: after it the slots mean something else.
  return std::ranges::all_of(facts, [&](const Fact& fact) { return oracle.answer(fact.query) == fact.answer; }) &&
         std::ranges::all_of(files, [&](const File& logged) {
           return std::ranges::equal(oracle.file_of(logged.klass).bytes(), logged.file.bytes());
         });
}

bool is_relied_on(const FactLog::Fact& fact) {
  using enum Question;
  switch (fact.query.question) {
    case UsageOf:
    case ProfileCell:
    case HasTrapped:
    case SeenName: return false;
    case LengthOf: return fact.answer.as<i32>() >= 0;
    case ArrayOf:
    case IsInitialized:
    case DeclaredClass:
    case ClassAt:
    case FieldAt:
    case CallAt:
    case CallSiteAt:
    case ConstantAt:
    case FieldValue:
    case ElementValue:
    case HandleTarget: return fact.answer != Answer();
    default: return !is_revocable(fact.query.question) || fact.answer != Answer();
  }
}

bool is_as_good(const Answer& answer, const FactLog::Fact& fact) {
  if (fact.query.question != Question::AboutMethod) return answer == fact.answer;
  auto method = answer.as<MethodFacts>();
  method.is_compilable &= fact.answer.as<MethodFacts>().is_compilable;
  return Answer::of(method) == fact.answer;
}

Answer Replay::answer(Query query) {
  auto found = std::ranges::find(log_.facts, query, &FactLog::Fact::query);
  CHECK(found != log_.facts.end());
  return found->answer;
}

ClassFile Replay::file_of(ClassSlot klass) {
  auto found = std::ranges::find(log_.files, klass, &FactLog::File::klass);
  CHECK(found != log_.files.end());
  return found->file;
}

Facts::Facts(Oracle& oracle) : oracle_(oracle), buckets_(256) { log_.facts.reserve(buckets_.size() / 2); }

u32& Facts::bucket_of(Query query) {
  for (size_t i = std::bit_cast<u64>(query) * 0x9e37'79b9'7f4a'7c15 >> 40;; i++) {
    u32& bucket = buckets_[i & (buckets_.size() - 1)];
    if (bucket == 0 || log_.facts[bucket - 1].query == query) return bucket;
  }
}

const Answer& Facts::find(Query query) {
  u32& bucket = bucket_of(query);
  if (bucket != 0) return log_.facts[bucket - 1].answer;
  log_.facts.push_back({query, oracle_.answer(query)});
  bucket = static_cast<u32>(log_.facts.size());
  if (log_.facts.size() * 2 > buckets_.size()) {
    buckets_.assign(buckets_.size() * 4, 0);
    for (u32 i = 0; i < log_.facts.size(); i++) bucket_of(log_.facts[i].query) = i + 1;
  }
  return log_.facts.back().answer;
}

ClassFile Facts::file_of(ClassSlot klass) {
  auto found = std::ranges::find(log_.files, klass, &FactLog::File::klass);
  if (found != log_.files.end()) return found->file;
  return log_.files.emplace_back(FactLog::File{klass, oracle_.file_of(klass)}).file;
}

MethodBody Facts::body_of(MethodSlot method) {
  MethodFacts facts = about(method);
  ClassFile file = file_of(facts.holder);
  return {facts.holder, file, &file.methods()[facts.index]};
}

}  // namespace carafe::compiler
