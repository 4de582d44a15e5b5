import com.sun.management.*;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import javax.management.*;
import javax.management.openmbean.CompositeData;
import javax.management.remote.*;

public class Client {
    public static void main(String[] args) throws Exception {
        try (var connector = JMXConnectorFactory.connect(new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + args[0] + "/jmxrmi"))) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            var threads = ManagementFactory.getPlatformMXBean(server, ThreadMXBean.class);
            var lines = new TreeSet<String>();
            for (ThreadInfo info : threads.getThreadInfo(threads.findDeadlockedThreads(), true, true)) {
                lines.add(info.getThreadName() + " waits for " + info.getLockOwnerName() + ", with " + info.getLockedSynchronizers().length + " and "
                    + Arrays.stream(info.getLockedMonitors()).map(each -> each.getClassName() + " in " + each.getLockedStackFrame()).toList());
            }
            lines.forEach(System.out::println);

            var collected = new CompletableFuture<GarbageCollectionNotificationInfo>();
            for (ObjectName collector : server.queryNames(new ObjectName("java.lang:type=GarbageCollector,*"), null)) {
                server.addNotificationListener(collector, (notice, unused) -> {
                    var info = GarbageCollectionNotificationInfo.from((CompositeData) notice.getUserData());
                    if (info.getGcAction().contains("major")) collected.complete(info);
                }, null, null);
            }
            var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            server.invoke(commands, "gcRun", null, null);
            GcInfo info = collected.get(30, java.util.concurrent.TimeUnit.SECONDS).getGcInfo();
            System.out.println("collected: " + (info.getId() > 0 && info.getMemoryUsageAfterGc().values().stream().anyMatch(usage -> usage.getUsed() > 0)));
            System.out.println(server.invoke(commands, "threadPrint", new Object[] {new String[] {"-l"}}, new String[] {String[].class.getName()})
                .toString().contains("Locked ownable synchronizers"));

            var options = ManagementFactory.getPlatformMXBean(server, HotSpotDiagnosticMXBean.class);
            options.setVMOption("HeapDumpOnOutOfMemoryError", "true");
            for (String name : List.of("HeapDumpOnOutOfMemoryError", "UseCompressedOops", "ObjectAlignmentInBytes", "UseZGC")) {
                System.out.println(name + " " + options.getVMOption(name).getValue());
            }
            // Each attribute has a value, or says that it is not supported.
            for (ObjectName bean : server.queryNames(null, null)) {
                for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                    try {
                        server.getAttribute(bean, attribute.getName());
                    } catch (RuntimeMBeanException e) {
                        if (!(e.getCause() instanceof UnsupportedOperationException) || e.getMessage().contains("Carafe")) throw e;
                    }
                }
            }
        }
        var own = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = own.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 40_000; i++) args[0] = new String(new char[1000]);
        System.gc();
        long allocated = own.getCurrentThreadAllocatedBytes() - before;
        System.out.println("allocated: " + (allocated > 40_000_000 && allocated < 140_000_000));
    }
}
