import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

public class Main {
    static class Fork {}
    static class Knife {}
    static Object sink;

    static long collections() { return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(b -> b.getCollectionCount()).sum(); }
    static Thread start(String name, Runnable work) { return Thread.ofPlatform().daemon().name(name).start(work); }

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        Check.once("runtime", () -> List.of(runtime.getPid() == ProcessHandle.current().pid(), runtime.getInputArguments().contains("-Xmx256m"),
                Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 5000));
        Check.once("system", () -> ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors() == Runtime.getRuntime().availableProcessors());
        Check.once("through JMX", () -> ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecVersion"));
        var diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String option : List.of("UseCompressedOops", "MaxHeapSize", "NoSuchOption")) Check.once(option, () -> diagnostic.getVMOption(option).getValue());

        Check.once("collections", () -> { long before = collections(); System.gc(); return collections() > before; });
        sink = new byte[50 << 20];
        Check.once("heap", () -> ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >= 50 << 20);
        Check.once("other memory", () -> ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > 0);
        sink = null;
        System.gc();
        Check.once("peak", () -> ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getType() == MemoryType.HEAP && p.getMemoryManagerNames().length > 0)
                .anyMatch(p -> p.getPeakUsage().getUsed() >= 50 << 20 && p.getCollectionUsage().getUsed() < 50 << 20));
        Check.once("classes", () -> { var bean = ManagementFactory.getClassLoadingMXBean(); long before = bean.getTotalLoadedClassCount(); sink = new Object() {}; return bean.getTotalLoadedClassCount() > before; });

        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        Check.once("processor time", () -> List.of(threads.getCurrentThreadCpuTime() > 0, threads.getThreadUserTime(Thread.currentThread().threadId()) > 0, threads.getThreadCpuTime(1 << 30)));
        Check.once("no deadlock yet", threads::findMonitorDeadlockedThreads);
        long started = threads.getTotalStartedThreadCount();
        Object fork = new Fork(), knife = new Knife();
        Phaser both = new Phaser(2);
        ReentrantLock door = new ReentrantLock();
        door.lock();
        Thread left = start("left", () -> { synchronized (fork) { both.arriveAndAwaitAdvance(); synchronized (knife) { sink = null; } } });
        Thread right = start("right", () -> { synchronized (knife) { both.arriveAndAwaitAdvance(); synchronized (fork) { sink = null; } } });
        Thread outside = start("outside", door::lock);
        while (threads.findMonitorDeadlockedThreads() == null || !door.hasQueuedThreads() || outside.getState() != Thread.State.WAITING) Thread.sleep(5);
        Check.once("started", () -> threads.getTotalStartedThreadCount() - started >= 3 && threads.getPeakThreadCount() >= threads.getDaemonThreadCount());
        Check.once("deadlocked", () -> threads.findMonitorDeadlockedThreads().length);
        for (ThreadInfo t : threads.getThreadInfo(new long[] {left.threadId(), right.threadId(), outside.threadId()}, 1))
            System.out.println(List.of(t.getThreadName(), t.getThreadState(), t.getLockInfo().getClassName(), t.getLockOwnerName(), t.getStackTrace()[0], t.getBlockedCount() + t.getWaitedCount() > 0));
        Check.once("all", () -> Arrays.stream(threads.dumpAllThreads(false, false)).anyMatch(t -> t.getThreadName().equals("main")));
        Check.once("unknown", () -> threads.getThreadInfo(1 << 30));
    }
}
