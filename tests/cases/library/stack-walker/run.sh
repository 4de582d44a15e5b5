# StackWalker's batches and options, and who is taken for the caller.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out ./*.java
"$JAVA" -cp out Main
