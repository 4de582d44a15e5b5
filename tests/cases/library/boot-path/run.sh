# Classes that are added to the boot loader or replace its own, and which classes have assertions.
set -e
mkdir -p patch/java/util
echo 'package java.util; public class Patched {}' > patch/java/util/Patched.java
"$JDK/bin/javac" -d boot extra/Extra.java
"$JDK/bin/javac" --patch-module java.base=patch -d patched patch/java/util/Patched.java
"$JDK/bin/javac" -cp boot -d out Main.java
"$JDK/bin/jar" cf boot.jar -C boot .
"$JDK/bin/jar" cf patched.jar -C patched .
"$JAVA" -Xshare:off -Xbootclasspath/a:missing:boot --patch-module java.base=patched -ea -cp out Main
"$JAVA" -Xshare:off -Xbootclasspath/a:boot.jar --patch-module java.base=missing:patched.jar -esa -cp out Main
"$JAVA" -ea:extra... -ea:... -cp out:boot Main
"$JAVA" -ea -da:extra.Extra -ea:extra... -da:Main -cp out:boot Main
