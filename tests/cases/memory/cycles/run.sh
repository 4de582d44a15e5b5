# Threads rearrange old objects while they are marked and compacted, with the heap verified around every phase.
# Modes: default
set -e
"$JDK/bin/javac" -d out *.java
"$JAVA" -XX:+ExplicitGCInvokesConcurrent -XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyHeap -XX:ActiveProcessorCount=8 -cp out Main
