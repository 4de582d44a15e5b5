# Library methods that the compiler replaces, on their usual and their failing inputs, before and after compilation.
set -e
"$JDK/bin/javac" -XDignore.symbol.file -d out Main.java
"$JAVA" --sun-misc-unsafe-memory-access=allow -XX:-OmitStackTraceInFastThrow -XX:-BackgroundCompilation -cp out Main
