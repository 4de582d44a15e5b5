# Virtual threads that move between carriers: contention, timed waits, pinning, invalidation and collections.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out *.java
"$JAVA" -Djdk.virtualThreadScheduler.parallelism=3 -cp out Main
