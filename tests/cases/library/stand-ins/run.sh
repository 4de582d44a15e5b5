# Methods for which compiled code calls the VM: with all of the processor's instructions, and without some.
# Modes: default
set -e
"$JDK/bin/javac" -encoding UTF-8 -d out Main.java
run() { "$JAVA" -XX:-BackgroundCompilation -XX:CompileThreshold=20 -XX:+IgnoreUnrecognizedVMOptions "$@" -cp out Main; }
run -XX:FullThreshold=50 | tee all.txt
run -XX:UseAVX=2 | diff all.txt -
run -XX:UseAVX=0 -XX:-UseSHA -XX:-UseAES -XX:-UseCLMUL | diff all.txt -
