# What the launcher says of a command that cannot run, and the corners of argument files.
# Modes: default hotspot-vm
try() { "$JAVA" "$@" >out 2>&1; echo "$*: status $?, $(head -1 out)"; }
seq 500 > text.jar
for command in -cp "-cp -ea" -jar "-jar absent.jar" "-jar text.jar" -p -d --add-opens --source "--source 25 -jar x" @absent; do
    try $command
done
mkdir folder
"$JAVA" @folder 2>&1 | grep -c '^Error'
for options in -version --dry-run Main "'open"; do JDK_JAVA_OPTIONS=$options "$JAVA" Main 2>&1; done

echo 'void main(String[] words) { for (String word : words) IO.println("[" + word + "]"); }' > Words.java
"$JDK/bin/javac" Words.java || exit 1
printf '%s\r\n' 'Words a\b "c\\d\te" "" x"y z"'"'w'" '"one\' '    two" "open' '@kept # gone' > words
"$JAVA" @words
