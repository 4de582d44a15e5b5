#include "jdk-lib/call_sites/call_sites.h"

namespace carafe::jdk {

LinkedCall link_known_call_site(Thread& thread, Class* from, u32 index) {
  const ClassFile& file = from->file;
  auto [name, descriptor] = file.member(index);
  CallSiteConstant site = {from, name, descriptor, file.bootstrap(index)};
  u32 method = file.handle_member(site.bootstrap.handle);
  auto is = [&](Name holder, Name method_name, Name parameters) {
    constexpr Name kStart = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
    return file.handle_kind(site.bootstrap.handle) == ReferenceKind::InvokeStatic &&
           file.tag(method) == Tag::Methodref && file.class_name(file.member_class(method)) == holder &&
           file.member(method).name == method_name &&
           file.member(method).descriptor == concat(kStart, parameters, ")Ljava/lang/invoke/CallSite;");
  };
  LinkedCall linked;
  if (is("java/lang/invoke/LambdaMetafactory", "metafactory",
         "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;")) {
    linked = link_lambda(thread, site).value_or({});
  } else if (is("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
                "Ljava/lang/String;[Ljava/lang/Object;")) {
    linked = link_concatenation(thread, site).value_or({});
  }
  // The library will meet the same failure, and report it in its own way.
  thread.take_exception();
  return linked;
}

}  // namespace carafe::jdk
