# Digests, ciphers, checksums and big numbers, for which compiled code calls the VM: with the processor's instructions and without.
# Modes: default
set -e
"$JDK/bin/javac" -d out Main.java
"$JAVA" -XX:-BackgroundCompilation -XX:CompileThreshold=20 -cp out Main
"$JAVA" -XX:UseAVX=0 -XX:-UseSHA -XX:-UseAES -XX:-UseCLMUL -XX:-BackgroundCompilation -cp out Main
