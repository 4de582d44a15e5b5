# What keeps a class loaded and what does not, under full collections and under concurrent cycles.
# Modes: default interpreted compiled
set -e
"$JDK/bin/javac" -d out *.java
mkdir plugins
mv out/Plugin*.class plugins
"$JAVA" -cp out Main
"$JAVA" -XX:+ExplicitGCInvokesConcurrent -XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyHeap -cp out Main quick
