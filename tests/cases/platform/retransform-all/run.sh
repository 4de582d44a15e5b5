# An agent retransforms the whole class library under a running program.
# Modes: default
set -e
"$JDK/bin/javac" Everything.java
printf 'Premain-Class: Everything\nCan-Retransform-Classes: true\n' >manifest
"$JDK/bin/jar" --create --file agent.jar --manifest manifest ./*.class
"$JAVA" -javaagent:agent.jar Everything
