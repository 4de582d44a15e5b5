# The source launcher: a compact source file that uses a second file, a shebang script, a compile error.
# Modes: default hotspot-vm
echo "-- compact source file"
"$JAVA" -Dcolour=green -ea Compact.java one "two words" <<< "from stdin" 2>errors
echo "status $?, $(head -1 errors)"

echo "-- shebang"
ln -s "$JAVA" java
{ echo '#!./java --source 25'; cat script.txt; } > tool
chmod +x tool
./tool 7 -version
echo "status $?"

echo "-- compile error"
echo 'void main() { int n = "text"; }' > Broken.java
"$JAVA" Broken.java 2>errors
echo "status $?, $(head -1 errors)"

echo "-- missing file"
"$JAVA" Absent.java 2>/dev/null
echo "status $?"
