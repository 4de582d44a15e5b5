package peak;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Virtual threads and the foreign function API. As a program, it measures a million parked virtual threads. */
@State(Scope.Thread)
public class Platform {
    private static final int SWITCHES = 10_000;
    private static final MethodHandle ABS = abs();
    private static final MethodHandle CRITICAL_ABS = abs(Linker.Option.critical(false));

    private int value = -7;

    static {
        // With more carriers, the time is that of waking them.
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
    }

    public Platform() {}

    @SuppressWarnings("restricted")
    private static MethodHandle abs(Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow("abs"), FunctionDescriptor.of(JAVA_INT, JAVA_INT), options);
    }

    private static int yieldAt(int depth) {
        if (depth > 0) return yieldAt(depth - 1) + 1;
        for (int i = 0; i < SWITCHES; i++) Thread.yield();
        return 0;
    }

    @Benchmark public int downcall() throws Throwable { return (int) ABS.invokeExact(value); }

    @Benchmark public int criticalDowncall() throws Throwable { return (int) CRITICAL_ABS.invokeExact(value); }

    @OperationsPerInvocation(SWITCHES)
    @Benchmark public void virtualSwitch() throws InterruptedException { Thread.startVirtualThread(() -> yieldAt(0)).join(); }

    @OperationsPerInvocation(SWITCHES)
    @Benchmark public void deepSwitch() throws InterruptedException { Thread.startVirtualThread(() -> yieldAt(50)).join(); }

    public static void main(String[] args) throws InterruptedException {
        int count = 1_000_000;
        var parked = new CountDownLatch(count);
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            Thread.startVirtualThread(() -> {
                parked.countDown();
                LockSupport.park();
            });
        }
        parked.await();
        long millis = (System.nanoTime() - start) / 1_000_000;
        System.gc();
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / count + " " + millis);
    }
}
