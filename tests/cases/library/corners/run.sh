# Corners of the class library that need something of their own from the VM. The second run is warm.
set -e
"$JDK/bin/javac" -d out ./*.java
run() { "$JAVA" -XX:-PrintWarnings -cp out Main; }
run >first
run | diff first -
cat first
