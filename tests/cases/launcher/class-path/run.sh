# Class path forms: option spellings, CLASSPATH, empty and missing entries, search order, wildcards.
# Modes: default hotspot-vm openjdk-launcher
"$JDK/bin/javac" -d classes Where.java && "$JDK/bin/jar" cfe app.jar Where -C classes . || exit 1
unset CLASSPATH
try() { echo "-- $1"; shift; "$@" 2>/dev/null; echo "status $?"; }
within() { (cd "$1" && shift && "$@"); }
mkdir -p first second lib/sub empty
echo first > first/note.txt
echo second > second/note.txt
for name in a.jar b.JAR c.zip .hidden.jar sub/d.jar; do cp app.jar "lib/$name"; done

try "-cp" "$JAVA" -cp classes Where
try "-classpath" "$JAVA" -classpath app.jar Where
try "--class-path" "$JAVA" --class-path classes/ Where
try "--class-path=" "$JAVA" --class-path="$PWD/app.jar" Where
try "as a property" "$JAVA" -Djava.class.path=classes Where
try "the last option wins" "$JAVA" -cp app.jar -cp classes Where
try "the default is the working directory" within classes "$JAVA" Where
try "an empty entry is the working directory" within classes "$JAVA" -cp ../first: Where
try "CLASSPATH" env CLASSPATH=second:app.jar "$JAVA" Where
try "-cp replaces CLASSPATH" env CLASSPATH=second:app.jar "$JAVA" -cp classes Where
try "-jar ignores both" env CLASSPATH=classes "$JAVA" -cp classes -jar app.jar
try "missing and useless entries are skipped" "$JAVA" -cp nowhere:gone.jar:Where.java:classes Where
try "search order" "$JAVA" -cp first:second:app.jar:classes Where
try "reversed search order" "$JAVA" -cp second:first:classes:app.jar Where
try "a zip is a jar" "$JAVA" -cp lib/c.zip Where
try "dots in a path" "$JAVA" -cp first/../lib/./a.jar Where
try "wildcard" "$JAVA" -cp 'lib/*' Where sorted
try "bare wildcard" within lib "$JAVA" -cp '*' Where sorted
try "wildcard in CLASSPATH" env CLASSPATH='first:lib/sub/*' "$JAVA" Where
try "wildcard that matches nothing" "$JAVA" -cp 'empty/*:classes' Where
try "*.jar is no wildcard" "$JAVA" -cp 'lib/*.jar' Where
try "a wildcard finds no class files" "$JAVA" -cp 'classes/*' Where
try "-cp without a value" "$JAVA" -cp
