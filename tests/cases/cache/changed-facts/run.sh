# Each kind of fact that compiled code rests on changes between two runs, while the class that holds the code does not.
# Modes: default
. "$CASES/cache/support.sh"
"$JDK/bin/javac" -d main ./*.java before/*.java && "$JDK/bin/javac" -Xlint:-removal -d changed after/*.java || exit 1
rm changed/Gone.class
run() { java -cp "$1" -Dsecond="$2" Main; }
again() { run "$@" | diff "$1-$2" -; }
# The library rewrites a method handle as it gets hot, so the three probes that call one may be compiled again.
compiles_little() { java -XX:+PrintCompilation -cp main Main >compiled && (($(grep -c 'Main::lambda.*quick' compiled) <= 3)); }

run main false | tee main-false
again main false
check "code was reused" counted "compiled methods reused"
check "the probes' code is stored" compiles_little

echo "== other values and subclasses"
run main true | tee main-true | diff main-false - | grep '^>'
check "the changes were seen" counted "because a constant" "because other subclasses"
again main true
again main false

echo "== other classes"
run changed:main false | tee changed:main-false | diff main-false - | grep '^>'
check "the changes were seen" counted "because a class"
again changed:main false
again main false

echo "== other instructions"
java -XX:UseAVX=0 -cp main -Dsecond=false Main | diff main-false -
grep -qw avx2 /proc/cpuinfo && check "the change was seen" counted "or the processor" | grep -v '^ok'

echo "== other receivers than the profile has"
receivers() { java -cp "$1" "${@:3}" Receivers "$2"; }
has_no_full_compilation() { receivers main 0 -XX:+PrintCompilation >compiled && ! grep 'Receivers::apply.*full' compiled; }
receivers main 0
check "full code is stored" has_no_full_compilation
for kind in 1 2 0; do receivers main "$kind"; done
receivers changed:main 0
