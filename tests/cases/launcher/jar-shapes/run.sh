# Archives that -jar must run (stored, zip64, script prefix, comment) or refuse (truncated, empty, not a zip).
# Modes: default hotspot-vm
"$JDK/bin/javac" -d classes *.java && "$JDK/bin/java" -cp classes Pack || exit 1
{ printf '#!/bin/sh\nexec "$JAVA" -jar "$0" "$@"\n'; cat deflated.jar; } > prefixed.jar
{ printf '#!/bin/sh\nexit 1\n'; cat commented.jar; } > prefixed-commented.jar
head -c -30 deflated.jar > no-end.jar
head -c 40 deflated.jar > only-start.jar
: > zero-bytes.jar
seq 500 > text.jar
mkdir folder.jar

for name in deflated stored zip64 commented manifest-last prefixed prefixed-commented \
            no-manifest no-entries no-end only-start zero-bytes text folder absent; do
    echo "-- $name"
    "$JAVA" -jar $name.jar 2>/dev/null
    echo "status $?"
done
echo "-- the prefix runs its own jar"
sh prefixed.jar one "and two"
echo "-- on the class path, broken archives are skipped"
for name in zip64 prefixed no-manifest; do "$JAVA" -cp no-end.jar:zero-bytes.jar:text.jar:$name.jar App; done
