# A class is loaded while other threads are in code that has inlined the method it overrides.
set -e
"$JDK/bin/javac" -d out Main.java
"$JAVA" -XX:-BackgroundCompilation -cp out Main
