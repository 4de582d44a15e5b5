#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static void on_init(jvmtiEnv* env, JNIEnv* jni, jthread thread) {
  jvmtiPhase phase;
  (*env)->GetPhase(env, &phase);
  printf("live: %d\n", phase == JVMTI_PHASE_LIVE);
}

static void on_death(jvmtiEnv* env, JNIEnv* jni) { puts("death"); }

static void print_worker(jvmtiEnv* env, jthread thread, const char* event) {
  jvmtiThreadInfo info;
  (*env)->GetThreadInfo(env, thread, &info);
  if (strcmp(info.name, "worker") == 0) printf("%s %s, daemon %d\n", info.name, event, info.is_daemon);
  (*env)->Deallocate(env, (unsigned char*)info.name);
}

static void on_start(jvmtiEnv* env, JNIEnv* jni, jthread thread) { print_worker(env, thread, "starts"); }
static void on_end(jvmtiEnv* env, JNIEnv* jni, jthread thread) { print_worker(env, thread, "ends"); }

static void on_prepare(jvmtiEnv* env, JNIEnv* jni, jthread thread, jclass klass) {
  char *signature, *name, *descriptor;
  (*env)->GetClassSignature(env, klass, &signature, NULL);
  if (strcmp(signature, "LMain$Watched;") != 0) return;
  jvmtiFrameInfo frame;
  jvmtiLineNumberEntry* lines;
  jint count;
  (*env)->GetStackTrace(env, thread, 0, 1, &frame, &count);
  (*env)->GetMethodName(env, frame.method, &name, &descriptor, NULL);
  (*env)->GetLineNumberTable(env, frame.method, &count, &lines);
  while (lines[count - 1].start_location > frame.location) count--;
  printf("%s prepared for %s%s, line %d\n", signature, name, descriptor, lines[count - 1].line_number);
  printf("without the capability: %d\n", (*env)->RetransformClasses(env, 1, &klass));
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) {
  jvmtiEnv* env;
  setvbuf(stdout, NULL, _IONBF, 0);
  if (strcmp(options, "fail") == 0 || (*vm)->GetEnv(vm, (void**)&env, JVMTI_VERSION_1_2) != JNI_OK) return 1;
  jvmtiCapabilities wanted = {.can_get_line_numbers = 1};
  jvmtiEventCallbacks callbacks = {.VMInit = on_init, .VMDeath = on_death, .ThreadStart = on_start, .ThreadEnd = on_end, .ClassPrepare = on_prepare};
  printf("%s: %d", options, (*env)->AddCapabilities(env, &wanted));
  (*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks);
  jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END, JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_BREAKPOINT};
  for (int i = 0; i < 6; i++) printf(" %d", (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, events[i], NULL));
  puts("");
  return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM* vm) { puts("unloaded"); }
