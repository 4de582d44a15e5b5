# Modules defined at run time: what the VM lets them read, and what clashes.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out ./*.java
"$JAVA" -cp out Main
