# After hot runs, one dependency changes at a time, with the same names and times; the output must follow.
# Modes: default
. "$CASES/cache/support.sh"
"$JDK/bin/javac" -d app Main.java old/Parts.java && "$JDK/bin/javac" -d new after/Parts.java || exit 1
mv app/Main.class . && cp -r app/. old && mkdir main && mv Main.class main
touch -d 2020-01-01 app/* old/* new/*
run() { echo -n "$1: "; java -cp "main:$2" Main 2>&1 || echo "status $?"; }

for _ in 1 2; do run "unchanged" app; done
check "code was reused" counted "compiled methods reused"
for class in Limit Step Point Square Secret Leaf; do
    cp -p new/$class.class app
    run "new $class" app
    cp -p old/$class.class app
done
run "all restored" app
mv app/Step.class .
run "Step removed" app
mv Step.class app

run "old before new" old:new
run "old before new" old:new
run "new before old" new:old
mkdir front
run "empty folder in front" front:old
cp -p new/Step.class front
run "Step appears in front" front:old

pack() { "$JDK/bin/jar" --create --no-compress --date 2020-01-01T00:00:00Z --file lib.jar -C app . && touch -d 2020-01-01 lib.jar; }
pack && cp -p lib.jar first.jar || exit 1
for _ in 1 2; do run "jar" lib.jar; done
check_warm
cp -p new/Step.class app
mv lib.jar kept.jar && pack && cat lib.jar > kept.jar && touch -r lib.jar kept.jar && mv kept.jar lib.jar || exit 1
[ "$(stat -c '%s %Y' lib.jar)" = "$(stat -c '%s %Y' first.jar)" ] || exit 1
run "jar with the same size, time and inode" lib.jar
check "the change was seen" counted "because their jar"
check "its other classes were reused" counted "taken from stored jars"
cp first.jar lib.jar
run "jar as it was" lib.jar
"$JDK/bin/jar" cf front.jar -C main Main.class
for _ in 1 2; do run "jar in front" front.jar:lib.jar; done
"$JDK/bin/jar" uf front.jar -C new Step.class
run "Step appears in the jar in front" front.jar:lib.jar
