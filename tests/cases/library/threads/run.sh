# Other threads' stacks, virtual threads, scoped values and signals.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -XDignore.symbol.file -d out ./*.java
"$JAVA" -cp out Main
