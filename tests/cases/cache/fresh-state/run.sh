# Every run starts afresh: initializers run lazily and in that run's order; random values and the clock are new.
# Modes: default
. "$CASES/cache/support.sh"
"$JDK/bin/javac" ./*.java || exit 1
for steps in "a b child" "a b child" "a b child" "b a" "child" "constant array literal" "" "late" "late" "a b child"; do
    echo -n "[$steps] "
    java Order $steps
done
echo -n "[a fails] "
FAIL=1 "$JAVA" Order a a

for _ in 1 2 3 4; do java Dice "$(date +%s)" || echo "status $?"; done > rolls
check "code was reused" counted "compiled methods reused"
sort -u rolls | cut -d' ' -f1 | uniq -c | while read -r count name; do echo "$name: $count different in 4 runs"; done
