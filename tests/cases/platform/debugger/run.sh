# A debugger on the reference JDK drives a program, through JDI and the loopback address.
# Modes: default stress
set -e
mkdir new
sed 's/"first"/"second"/' Target.java >new/Target.java
"$JDK/bin/javac" -g -d out Target.java Debugger.java
"$JDK/bin/javac" -g -d new new/Target.java
"$JDK/bin/java" -XX:TieredStopAtLevel=1 -cp out Debugger "$JAVA"
