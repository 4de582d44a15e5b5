# -D, assertion switches, -Xss and -Xmx with good and bad values, and tuning options that scripts commonly pass.
# Modes: default hotspot-vm
"$JDK/bin/javac" -d . *.java || exit 1
try() { echo -n "$*: "; "$JAVA" "$@" 2>/dev/null || echo "status $?"; }
status() { "$JAVA" "$@" >/dev/null 2>&1; echo "$*: status $?"; }

try -Dt.flag -Dt.empty= -Dt.equals=a=b "-Dt.space= a b " -Dt.twice=1 -Dt.twice=2 Options properties
try -Duser.language=de -Duser.country=AT -Dfile.encoding=ISO-8859-1 -Duser.timezone=Asia/Tokyo Options defaults

try Options assertions
for switches in -ea -enableassertions -esa "-ea -da" -ea:... -ea:shop... -ea:shop.Till "-ea -da:shop..." \
                "-ea:shop.Till -da:shop..." "-da:Options -ea" "-ea -esa -dsa"; do
    try $switches Options assertions
done

for size in 64m 64M 65536k 67108864; do try -Xmx$size Options heap 64; done
try -Xmx1g Options heap 1024
try -Xmx1g -Xms16m -Xmx48m Options heap 48
try -XX:MaxHeapSize=96m Options heap 96
try -Xmx32m Options allocate 40
try -Xmx128m Options allocate 40
try -Xss512k Options recurse 200000
try -Xss128m Options recurse 200000

for bad in -Xmx -Xmx0 -Xmx1k -Xmx-5m -Xmx1.5g -Xmx64mb -Xmx64q -Xmx99999999999999999999 "-Xms128m -Xmx32m" \
           -Xssbig -Xunknown -XX:+NoSuchOption --unknown; do
    status $bad Options properties
done
for good in -server -Xshare:auto -Xint -XX:+UseSerialGC -XX:+UseG1GC -XX:TieredStopAtLevel=1 -XX:MaxMetaspaceSize=256m \
            "-XX:+IgnoreUnrecognizedVMOptions -XX:+NoSuchOption"; do
    try $good -Dt.ran Options properties
done
status -version
status --version
status
