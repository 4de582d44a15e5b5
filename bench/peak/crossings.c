// The native side of Jni.java.
#include <jni.h>

static jmethodID twice;
static jfieldID value;

JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* reserved) {
  JNIEnv* env;
  (*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_1_8);
  jclass holder = (*env)->FindClass(env, "peak/Jni");
  twice = (*env)->GetMethodID(env, holder, "twice", "(I)I");
  value = (*env)->GetFieldID(env, holder, "value", "I");
  return JNI_VERSION_1_8;
}

JNIEXPORT jint Java_peak_Jni_add(JNIEnv* env, jclass holder, jint first, jint second) { return first + second; }

JNIEXPORT jint Java_peak_Jni_callTwice(JNIEnv* env, jobject self, jint argument) {
  return (*env)->CallIntMethod(env, self, twice, argument);
}

JNIEXPORT jint Java_peak_Jni_incrementValue(JNIEnv* env, jobject self) {
  jint old = (*env)->GetIntField(env, self, value);
  (*env)->SetIntField(env, self, value, (old + 1) & 0xFFFF);
  return old;
}

JNIEXPORT jstring Java_peak_Jni_copy(JNIEnv* env, jclass holder, jstring text) {
  const char* chars = (*env)->GetStringUTFChars(env, text, NULL);
  jstring copy = (*env)->NewStringUTF(env, chars);
  (*env)->ReleaseStringUTFChars(env, text, chars);
  return copy;
}

JNIEXPORT jint Java_peak_Jni_sumAndReverse(JNIEnv* env, jclass holder, jintArray numbers) {
  enum { kCount = 16 };
  jint in[kCount], out[kCount], sum = 0;
  (*env)->GetIntArrayRegion(env, numbers, 8, kCount, in);
  for (int i = 0; i < kCount; i++) sum += out[kCount - 1 - i] = in[i];
  (*env)->SetIntArrayRegion(env, numbers, 8, kCount, out);
  return sum;
}
