# Launching modules: -m and -p spellings, services, --add-opens and its kin, --limit-modules, resolution failures.
# Modes: default hotspot-vm
"$JDK/bin/javac" -d mods --module-source-path src -m app,lib || exit 1
mkdir -p jars patch/lib
"$JDK/bin/jar" --create --file jars/app.jar --main-class app.Main --module-version 2.1 -C mods/app . || exit 1
echo patched > patch/lib/note.txt
try() { echo "-- $*"; "$JAVA" "$@"; echo "status $?"; }
refused() { "$JAVA" "$@" >/dev/null 2>&1; echo "-- $*: status $?"; }

try -p mods -m app/app.Main one -p
try --module-path jars:mods/lib --module app
try --module-path=mods --module=app/app.Main two
try -p mods --add-opens java.base/java.lang=app --add-exports=java.base/jdk.internal.misc=app -m app/app.Main
try -p mods --add-opens java.base/java.lang=ALL-UNNAMED -m app/app.Main
try -p mods --add-modules java.sql --add-reads app=java.sql --enable-native-access=app -m app/app.Main
try -p mods --patch-module lib=patch/lib -m app/app.Main
try -p mods --limit-modules app -m app/app.Main
try -cp mods/app:mods/lib --add-opens=java.base/java.lang=ALL-UNNAMED app.Main
try -cp mods/app -p mods/lib --add-modules ALL-MODULE-PATH app.Main
try -p mods --dry-run -m app/app.Main
try -p mods --describe-module lib
refused -p mods -m absent/app.Main
refused -p mods -m app/app.Absent
refused -p mods -m app
refused -p mods/app -m app/app.Main
refused -p mods --add-modules absent -m app/app.Main
refused -p mods --add-opens java.base -m app/app.Main
refused -p mods -m
