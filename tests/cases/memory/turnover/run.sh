# Classes and their code come and go under threads that yield, throw and deoptimize in them, while cycles run.
# Modes: default
set -e
"$JDK/bin/javac" -d out *.java
"$JAVA" -XX:+ExplicitGCInvokesConcurrent -cp out Main
