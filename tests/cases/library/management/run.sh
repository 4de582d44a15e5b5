# The management beans that the VM answers.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -d out ./*.java
"$JAVA" -Xmx256m -cp out Main
