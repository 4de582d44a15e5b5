// Features that the library can ask for and the VM does not have. Where the library first asks whether one is there,
// the answer is no; anything else throws.
#include "jdk-lib/support.h"

#define UNWRITTEN(function)                  \
  JVM_EXPORT jobject function(JNIEnv* env) { \
    throw_unwritten(env, #function);         \
    return nullptr;                          \
  }

namespace carafe::jdk {

// HotSpot's class data sharing. Of its hooks, only those in start_up_objects.cpp are used.
JVM_EXPORT jint JVM_GetCDSConfigStatus() { return 0; }
JVM_EXPORT jlong JVM_GetRandomSeedForDumping() { return 0; }

JVM_EXPORT jboolean JVM_NeedsClassInitBarrierForCDS(JNIEnv* /*env*/, jclass /*mirror*/) { return JNI_FALSE; }
JVM_EXPORT jboolean JVM_AOTEndRecording(JNIEnv* /*env*/) { return JNI_FALSE; }
UNWRITTEN(JVM_DumpClassListToFile)
UNWRITTEN(JVM_DumpDynamicArchive)
UNWRITTEN(JVM_LogLambdaFormInvoker)
UNWRITTEN(JVM_LookupLambdaProxyClassFromArchive)
UNWRITTEN(JVM_RegisterLambdaProxyClassForArchiving)

// Only nested continuations need it, and only the library's own tests nest them.
UNWRITTEN(JVM_SetStackWalkContinuation)

// The library asks only after a VM has dropped a thread's bindings, which this one never does.
UNWRITTEN(JVM_FindScopedValueBindings)

namespace {

// The vector API falls back on its Java code.
jint no_lanes(JNIEnv* /*env*/, jclass /*holder*/, jclass /*element*/) { return -1; }
jstring no_features(JNIEnv* env, jclass /*holder*/) { return env->NewStringUTF(""); }

}  // namespace

Builtins vector_builtins() {
  static const Builtin table[] = {{"getMaxLaneCount", no_lanes}, {"getCPUFeatures", no_features}};
  return table;
}

}  // namespace carafe::jdk
