# Library methods that the compiler replaces, on their usual and their failing inputs, before and after compilation.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" --add-exports java.base/jdk.internal.misc=ALL-UNNAMED -d out Main.java
"$JAVA" --add-exports java.base/jdk.internal.misc=ALL-UNNAMED -XX:-OmitStackTraceInFastThrow -XX:-BackgroundCompilation \
  -cp out Main
