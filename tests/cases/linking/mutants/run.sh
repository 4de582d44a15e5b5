# A class file that is cut short, or has a byte changed, gives a LinkageError or a class, and never a crash.
# Modes: default
"$JDK/bin/javac" -g -parameters ./*.java || exit 1
"$JAVA" Main
