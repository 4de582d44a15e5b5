# Manifests under -jar: line ends, folding, letter case, Class-Path, Main-Class faults, multi-release, Add-Opens.
# Modes: default hotspot-vm
"$JDK/bin/javac" -d classes *.java || exit 1
manifest() { printf "$2" > "$1.mf"; }
manifest lf 'Manifest-Version: 1.0\nMain-Class: App\n'
manifest crlf 'Manifest-Version: 1.0\r\nMain-Class: App\r\n\r\n'
manifest folded 'Manifest-Version: 1.0\r\nMain-Class: A\r\n p\r\n p\r\n'
manifest letter-case 'manifest-version: 1.0\nMAIN-CLASS: App\n'
manifest trailing-blanks 'Main-Class: App  \n'
manifest multi-release 'Main-Class: App\nMulti-Release: true\n'
manifest add-opens 'Main-Class: App\nAdd-Opens: java.base/java.util no.such/thing java.base/java.lang\n'
manifest no-final-newline 'Manifest-Version: 1.0\nMain-Class: App'
manifest no-main-class 'Manifest-Version: 1.0\n'
manifest main-in-a-section 'Manifest-Version: 1.0\n\nName: App.class\nMain-Class: App\n'
manifest unknown-main 'Main-Class: Nobody\n'
manifest no-colon 'Main-Class: App\nthis is no header\n'
manifest thin-escaped 'Main-Class: App\r\nClass-Path: gone.jar my%%20li\r\n bs/lf.jar\r\n'
manifest thin-raw-space 'Main-Class: App\nClass-Path: my libs/lf.jar\n'
manifest thin-folder 'Main-Class: App\nClass-Path: classes/\n'
manifest thin-chained 'Main-Class: App\nClass-Path: thin-chained.jar thin-escaped.jar\n'
"$JDK/bin/java" -cp classes Pack *.mf || exit 1
mkdir "my libs" elsewhere && cp lf.jar "my libs"

for file in *.mf; do
    echo "-- ${file%.mf}"
    "$JAVA" -jar "${file%.mf}.jar" -cp "two words" 2>/dev/null
    echo "status $?"
done
echo "-- Class-Path is relative to the jar"
(cd elsewhere && "$JAVA" -jar ../thin-escaped.jar)
echo "-- Add-Opens counts only under -jar"
"$JAVA" -cp add-opens.jar App
echo "-- an older release of a multi-release jar"
"$JAVA" -Djdk.util.jar.version=11 -jar multi-release.jar
