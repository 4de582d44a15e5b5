# The JDK's own tools, and ours, look into a running program. So does JMX, locally and over the loopback address.
# Modes: default
set -e
"$JDK/bin/javac" -d out ./*.java
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
remote=-Dcom.sun.management.jmxremote
coproc "$JAVA" -Xmx200m -Dmarker=here $remote.port="$port" $remote.host=127.0.0.1 $remote.authenticate=false $remote.ssl=false \
  -Djava.rmi.server.hostname=127.0.0.1 -cp out Stuck its-argument
pid=$COPROC_PID
trap 'kill $pid' EXIT
read -r <&"${COPROC[0]}"

"$JDK/bin/jstack" -l "$pid" >stacks
stat -c %a "/tmp/.java_pid$pid"
grep -A3 -m1 '^"left"' stacks | sed -E '1d; s/0x[0-9a-f]+/ADDRESS/'
grep -oE -e '- locked .*Stuck.Right' -e '^Found .* deadlocks' -e '- <0x.*ReentrantLock' stacks | sed -E 's/0x[0-9a-f]+/ADDRESS/' | sort -u
"$JAVA_HOME/bin/jcmd" "$pid" VM.system_properties | grep marker
"$JAVA_HOME/bin/jcmd" "$pid" VM.flags | grep -o 'MaxHeapSize=[0-9]*' | head -n 1
"$JAVA_HOME/bin/jcmd" "$pid" No.such 2>&1 | grep -o 'Unknown diagnostic command'
"$JAVA_HOME/bin/jmap" -histo:live "$pid" | awk '$4 == "Stuck$Leak" { print $2, $4 }'
"$JAVA_HOME/bin/jcmd" "$pid" GC.heap_dump heap.hprof | grep -o 'Heap dump file created'
"$JAVA_HOME/bin/jcmd" "$pid" GC.heap_dump heap.hprof | grep -o 'File exists'
stat -c %a heap.hprof
"$JAVA" -cp out Hprof heap.hprof
"$JAVA_HOME/bin/jcmd" "$pid" Thread.dump_to_file -format=json threads.json >/dev/null
grep -c 'Stuck.parkVirtually' threads.json
for jps in "$JDK/bin/jps" "$JAVA_HOME/bin/jps"; do "$jps" -m | sed -n "s/^$pid //p"; done
"$JAVA" -cp out Client "$port"

"$JAVA" -Xmx16m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=full.hprof -cp out Stuck 2>&1 | grep -o 'Heap dump file created'
"$JAVA" -Xmx200m -XX:+PrintFlagsFinal -version 2>&1 | awk '$2 ~ /^Max(Heap|DirectMemory)Size$/ { print $1, $2, $4 }'
trap - EXIT
kill "$pid"
wait "$pid" || ls "/tmp/.java_pid$pid" /tmp/hsperfdata_*/"$pid" 2>/dev/null || echo "nothing is left"
