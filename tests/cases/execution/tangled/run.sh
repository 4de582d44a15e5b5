# Seeded random control flow that javac never writes: loops with several entries, values on the stack across
# branches, and handlers anywhere. To try others, set SEED and COUNT.
set -e
"$JDK/bin/javac" -d out Main.java
"$JAVA" -cp out Main "${SEED:-1}" "${COUNT:-60}"
