# Every kind of member handle, call sites and hidden classes, with the library's own assertions on.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out ./*.java
"$JAVA" -esa -cp out Main
