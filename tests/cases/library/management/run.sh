# The management beans that the VM answers.
set -e
"$JDK/bin/javac" -d out ./*.java
"$JAVA" -Xmx256m -cp out Main
