import os
import threading

import jpype  # type: ignore[import-not-found]

jpype.startJVM(os.environ["JAVA_HOME"] + "/lib/server/libjvm.so", "--enable-native-access=ALL-UNNAMED")
java = jpype.JPackage("java")
words = java.util.ArrayList([f"w{i * i % 101}" for i in range(2000)])
words.sort(lambda left, right: len(left) - len(right) or left.compareTo(right))
print(words.stream().distinct().limit(5).toList())

counts = java.util.concurrent.atomic.AtomicLong()
threads = [threading.Thread(target=lambda: [counts.addAndGet(i) for i in range(10_000)]) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
java.lang.System.gc()
print(counts.get(), bytes(memoryview(jpype.JArray(jpype.JByte)(b"shared"))))
try:
    java.lang.Integer.parseInt("seven")
except java.lang.NumberFormatException as error:
    print(error)
jpype.shutdownJVM()
