# The JDK's tools in bin/: -J options, class path wildcards, CLASSPATH, and argument files that are the tool's own.
# Modes: default hotspot-vm
bin=$JAVA_HOME/bin
mkdir lib
echo 'public class Part { public static int size() { return 7; } }' > Part.java
echo 'class User { public static void main(String[] a) { System.out.println(Part.size()); } }' > User.java
echo '-d classes Part.java' > arguments

"$bin/javac" -J-Xmx128m @arguments && "$bin/jar" cf lib/part.jar -C classes . || exit 1
rm Part.java
"$bin/jar" tf lib/part.jar
"$bin/javac" -cp 'lib/*' -d one User.java && "$JAVA" -cp 'one:lib/*' User
CLASSPATH='lib/*' "$bin/javac" -d two User.java && cmp one/User.class two/User.class
JDK_JAVA_OPTIONS=-unknown "$bin/javap" -cp lib/part.jar Part
printf 'System.out.println(7 * 6)\n/exit\n' >snippets
mkdir -p .java/.userPrefs && "$bin/jshell" -J-Djava.util.prefs.userRoot=. snippets
"$bin/javac" -J User.java
echo "status $?"
