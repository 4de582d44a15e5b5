# Seeded random programs. To try others, set SEED and COUNT, and compare with the reference or with -Xint.
set -e
"$JDK/bin/java" Generator.java "${SEED:-1}" "${COUNT:-16}" >Main.java
"$JDK/bin/javac" -nowarn -d out Support.java Main.java
"$JAVA" -XX:-OmitStackTraceInFastThrow -cp out Main
"$JAVA" -XX:-OmitStackTraceInFastThrow -XX:+IgnoreUnrecognizedVMOptions -XX:+StressDeoptimization -XX:-BackgroundCompilation -XX:CompileThreshold=2 \
  -cp out Main | tr -d '\r' | cksum
