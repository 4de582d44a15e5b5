# Damaged jars and class files, and malformed options: the cause and the status.
# Modes: default
echo 'public class App { public static void main(String[] a) { System.out.println("ran"); } }' >App.java
"$JDK/bin/javac" -d sound App.java && "$JDK/bin/jar" --create --no-compress -f app.jar -e App -C sound . || exit 1
try() { "$JAVA" "$@" >out 2>&1; echo "$*: status $?"; grep -v $'^\tat ' out | head -3 | sed 's/^/    /'; }
# change FILE OFFSET BYTES
change() { printf "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }
offset_of() { LC_ALL=C grep -obUaP "$2" "$1" | tail -1 | cut -d: -f1; }

: >empty.jar
head -c 200 app.jar >head.jar
head -c -10 app.jar >endless.jar
tail -c +100 app.jar >headless.jar
cp app.jar directory.jar && change directory.jar "$(offset_of app.jar 'PK\x01\x02')" XX
cp app.jar class.jar && change class.jar "$(offset_of app.jar '\xca\xfe\xba\xbe')" XX
cp app.jar manifest.jar && change manifest.jar "$(offset_of app.jar ': App')" '!!'
mkdir folder.jar
for jar in empty head endless headless directory manifest folder; do
    "$JAVA" -jar $jar.jar >out 2>&1
    echo "$jar.jar: status $?, $(grep -qE "^Error: .* $jar.jar" out && echo named)"
    [[ $JAVA_HOME == "$JDK" ]] || grep -q '^Cause: ' out || echo "no cause is given" # HotSpot gives none.
done
try -jar class.jar
for jar in empty endless class; do
    try -cp $jar.jar App
    try -Xbootclasspath/a:$jar.jar -cp sound App
done
try -p endless.jar -m app/App

mkdir empty cut magic future longer renamed
: >empty/App.class
head -c 100 sound/App.class >cut/App.class
cp sound/App.class magic && change magic/App.class 0 text
cp sound/App.class future && change future/App.class 7 '\x63'
cat sound/App.class App.java >longer/App.class
for folder in absent empty cut magic future longer; do try -cp $folder App; done
cp sound/App.class renamed/Other.class && try -cp renamed Other
try -cp sound App.class

# The wording of these is the VM's own, but it names the option.
refused() { "$JAVA" "$1" -cp sound App >out 2>&1; echo "$1: status $?, $(grep -qiE -- "$2" out && echo named)"; }
while read -r option cause; do refused "$option" "$cause"; done <<'END'
-Xmx -Xmx
-Xmx1q -Xmx1q
-Xmx-1 -Xmx-1
-Xmx1k heap
-Xmx99999999999999999999 -Xmx9
-Xms1x -Xms1x
-Xss1 stack
-Xss1.5m -Xss1.5m
-Xss9999g stack
-Xnonsense -Xnonsense
--nonsense --nonsense
-XX: option
-XX:+ option
-XX:+Nonsense Nonsense
-XX:+MaxHeapSize MaxHeapSize
-XX:MaxHeapSize MaxHeapSize
-XX:MaxHeapSize= MaxHeapSize
-XX:DisableExplicitGC=maybe DisableExplicitGC
-XX:TieredStopAtLevel=x TieredStopAtLevel
-XX:MaxDirectMemorySize=lots MaxDirectMemorySize
-XX:MaxRAMPercentage=101 MaxRAMPercentage
-XX:Flags=absent absent
-XX:VMOptionsFile=absent absent
-Xshare:nonsense -Xshare:nonsense
-Xverify:nonsense -Xverify:nonsense
-Xlog:gc=loud gc=loud
-Xlog:gc, gc,
-Xlog:gc::odd odd
-Xlog:gc*=INFO,safepoint:file=gc.log:time,tg:filecount=2 ran
-javaagent:absent.jar absent.jar
-agentlib:absent absent
-agentpath:/absent.so absent
--add-modules=absent absent
--add-opens=nonsense nonsense
--patch-module=nonsense module
--finalization=maybe maybe
--illegal-native-access=maybe maybe
-Djava.system.class.loader=Absent Absent
-Djava.security.manager=allow security.manager
END
