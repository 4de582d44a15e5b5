# Metadata and code that come and go within small limits, metadata that passes its own, and a heap that is nearly full.
# Modes: default
set -e
"$JDK/bin/javac" -d out *.java
"$JAVA" -XX:MaxMetaspaceSize=24m -XX:ReservedCodeCacheSize=3m -Xlog:disable -cp out Main metadata 2>stderr | grep -v 'CodeCache\|^ '
"$JAVA" -Xmx64m -cp out Main crowded
