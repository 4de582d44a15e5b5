# LinkageErrors, raised late and again on each use, after a library changed under its compiled user.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out *.java before/Library.java
"$JDK/bin/javac" -d out after/Library.java
rm out/Gone.class
"$JAVA" -cp out Main
