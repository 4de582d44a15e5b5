# Static finals taken from properties, environment, time zone, locale, directory or processors follow each run's own.
# Modes: default
. "$CASES/cache/support.sh"
"$JDK/bin/javac" -d classes Settings.java || exit 1
export TZ=UTC SHADE=plain
classes=$PWD/classes
run() { echo -n "$1: "; java -XX:ActiveProcessorCount=2 -cp "$classes" "${@:2}" Settings || echo "status $?"; }
mkdir elsewhere

for _ in 1 2; do run "base"; done
check "code was reused" counted "compiled methods reused"
SHADE=dark run "environment"
TZ=Asia/Kolkata run "TZ"
LC_ALL=C run "LC_ALL"
(cd elsewhere && run "directory")
run "property" -Dfactor=7
run "property again" -Dfactor=8
run "locale" -Duser.language=tr -Duser.country=TR
run "assertions" -ea
run "processors" -XX:ActiveProcessorCount=5
run "base"
