# Whatever the class library's native code imports from a VM is there, and each of its native methods has a function.
# Modes: default
set -e
symbols() { nm -D "$@" | grep -oE '\b(JVM|JNI|jio)_\w+' | sort -u; }
symbols --undefined-only "$JAVA_HOME"/lib/*.so >imported
symbols --defined-only "$JAVA_HOME"/lib/server/libjvm.so "$JAVA_HOME"/lib/libjava.so | comm -23 imported -
echo "over 150 imports: $(($(wc -l <imported) > 150))"
nm -D --defined-only "$JAVA_HOME"/lib/*.so | grep -oE '\bJava_\w+' >exported
"$JAVA" Natives.java "$JAVA_HOME/lib/server/libjvm.so"
