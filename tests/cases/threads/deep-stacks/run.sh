# Virtual threads that yield at any depth, and then return, throw or are looked at through frames that were away.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out Main.java
"$JAVA" -cp out Main
