# Which main method runs under the Java 25 rules, and the messages for a missing class or a missing or bad main.
# Modes: default hotspot-vm
"$JDK/bin/javac" -d . *.java || exit 1
cp Classic.class Renamed.class
rm Gone.class
{ head -c 6 NoArguments.class; printf '\0\143'; tail -c +9 NoArguments.class; } > Future.class
try() { echo "-- $1"; "$JAVA" "$1" x "" "y z"; echo "status $?"; }

for class in Classic NoArguments Instance InstanceNoArguments PrefersArguments SkipsPrivate InheritsStatic \
             InheritsDefault InInterface 'Classic$Nested' Compact deep.Inside deep/Inside \
             Absent Classic.class Renamed Orphan NoMain PrivateMain ReturnsInt Abstract NeedsValue \
             FailingInitializer FailingConstructor; do
    try "$class"
done
echo "-- Future"
"$JAVA" Future 2>errors
echo "status $?, $(grep -o java.lang.UnsupportedClassVersionError errors)"
