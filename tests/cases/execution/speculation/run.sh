# Full code meets what it had left out.
# Modes: default stress
set -e
"$JDK/bin/javac" -d out *.java
"$JAVA" -XX:-OmitStackTraceInFastThrow -XX:+IgnoreUnrecognizedVMOptions -XX:-BackgroundCompilation -XX:FullThreshold=400 -XX:+VerifyGraphs -cp out Main
