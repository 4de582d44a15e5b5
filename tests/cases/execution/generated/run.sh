# Seeded random programs, in every tier. `./dev tiers` runs more of them.
# Modes: default
"$JDK/bin/java" -XX:TieredStopAtLevel=1 Tiers.java "$JAVA" . out 1 120 -XX:TieredStopAtLevel=1 -XX:+VerifyGraphs -XX:UseAVX=2 -XX:UseAVX=0 \
  -XX:+StressDeoptimization -XX:+BackgroundCompilation "-XX:CompileThreshold=2 -XX:FullThreshold=4"
