# An agent in C: its options, the order of its events, and what JVMTI tells it.
# Modes: default stress
set -e
"$JDK/bin/javac" -g -d out Main.java
cc -shared -fPIC -Wall -Werror -I"$JDK/include" -I"$JDK/include/linux" agent.c -o libprobe.so
"$JAVA" -agentpath:"$PWD/libprobe.so=some options" -cp out Main
LD_LIBRARY_PATH=$PWD "$JAVA" -agentlib:probe=again -cp out Main exit || echo "status $?"
"$JAVA" -agentpath:"$PWD/libprobe.so=fail" -cp out Main >/dev/null 2>&1 || echo "status $?"
