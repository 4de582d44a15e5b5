# Non-ASCII arguments and paths, starting through links and PATH, and another JDK's libjvm.so on LD_LIBRARY_PATH.
# Modes: default hotspot-vm
"$JDK/bin/javac" -d classes *.java && "$JDK/bin/jar" cfe app.jar Probe -C classes . || exit 1
mkdir -p "папка 東" bin other/lib/server
cc -shared -fPIC -Wl,-soname,libjvm.so -o other/lib/server/libjvm.so decoy.c || exit 1
cp -r app.jar classes "папка 東"
mv "папка 東/app.jar" "папка 東/größe.jar"
export HOME_UNDER_TEST=$JAVA_HOME
try() { echo "-- $1"; shift; "$@"; echo "status $?"; }
within() { (cd "$1" && shift && "$@"); }

try "arguments" "$JAVA" -Dword=ñandú -cp classes Probe text é Жук 東京 😀 "" " " '*' '"q"' 'a\b'
try "a byte that is not UTF-8" "$JAVA" -cp classes Probe text $'a\xffb'
try "class path" "$JAVA" -cp "папка 東/classes" Probe source
try "jar" "$JAVA" -jar "папка 東/größe.jar" source
try "working directory" within "папка 東" "$JAVA" -jar größe.jar source
try "class name" "$JAVA" -cp classes Größe

ln -s "$JAVA" bin/java
ln -s java bin/renamed
ln -s "$JAVA_HOME" current
try "link" bin/java -jar app.jar home
try "link to a link" bin/renamed -jar app.jar home
try "linked home" current/bin/java -jar app.jar home
try "found on PATH" env PATH="$PWD/bin" java -jar app.jar home
try "misleading argv[0]" bash -c 'exec -a /nowhere/bin/java "$JAVA" -jar app.jar home'
try "misleading JAVA_HOME" env JAVA_HOME="$PWD/other" "$JAVA" -jar app.jar home
try "a decoy on LD_LIBRARY_PATH" env LD_LIBRARY_PATH="$PWD/other/lib/server" "$JAVA" -jar app.jar home
try "the reference on LD_LIBRARY_PATH" env LD_LIBRARY_PATH="$JDK/lib/server:$JDK/lib" "$JAVA" -jar app.jar home
