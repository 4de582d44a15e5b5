# Members, annotations, records, nests, arrays, and calls with and without method handles.
# Modes: default interpreted compiled stress
set -e
"$JDK/bin/javac" -parameters -d out ./*.java
"$JAVA" -cp out Main
"$JAVA" -Djdk.reflect.useNativeAccessorOnly=true -cp out Main
