# Sealed, signed, multi-release and split jars, and Class-Path: packages, code sources and errors are the same warm.
# Modes: default
. "$CASES/cache/support.sh"
"$JDK/bin/javac" -d classes ./*.java && "$JDK/bin/java" -cp classes Pack && "$JDK/bin/jar" cf show.jar -C classes Show.class || exit 1
store=(-keystore keys -storepass throwaway)
{ "$JDK/bin/keytool" -genkeypair -keyalg EC -alias test -dname CN=test "${store[@]}" &&
    "$JDK/bin/jarsigner" "${store[@]}" signed.jar test; } >log 2>&1 || exit 1

# Each scene starts with what the scenes before it have stored, and is then run again.
scene() {
    echo "== $*"
    "$JAVA" $OPTIONS -cp "show.jar:$1" Show "${@:2}" 2>&1 | tee first
    for _ in 1 2; do "$JAVA" $OPTIONS -cp "show.jar:$1" Show "${@:2}" 2>&1 | diff first -; done
}
warm() { scene "$@"; check "classes were reused" counted "taken from stored jars"; }

warm sealed.jar:intruder.jar shut.A shut.B open.A
warm sealed.jar:intruder.jar shut.C open.C
warm sealed.jar:intruder.jar shut.A shut.C shut.B open.A open.C
warm sealed.jar:intruder.jar shut.C shut.A shut.B open.C open.A
warm sealed.jar:intruder.jar shut.B
warm intruder.jar:signed.jar signed.C
warm intruder.jar:signed.jar signed.A signed.C signed.B
warm intruder.jar:signed.jar signed.C signed.A
warm signed.jar:intruder.jar signed.C
warm signed.jar:intruder.jar signed.B signed.C
warm signed.jar Unnamed # Show is in the unnamed package too, and unsigned.
warm multi.jar multi.A multi.B
OPTIONS=-Djdk.util.jar.version=11 scene multi.jar multi.A
OPTIONS=-Djdk.util.jar.enableMultiRelease=false scene multi.jar multi.A
warm multi.jar multi.A
warm extended.jar:later.jar path.A path.B path.C
mv extra-next.jar extra.jar
warm extended.jar:later.jar path.B path.A path.C
rm extra.jar
warm extended.jar:later.jar path.C path.B
mkdir "moved to" && cp sealed.jar "moved to" && ln -s "moved to/sealed.jar" link.jar
warm sealed.jar shut.A
warm "moved to/sealed.jar" shut.A
warm link.jar shut.A
