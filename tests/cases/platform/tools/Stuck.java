import java.util.*;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.*;

/** Two deadlocks, a leak and a parked virtual thread. With no argument, it fills the heap. */
public class Stuck {
    static class Left {}
    static class Right {}
    record Leak(int number, long[] ballast) {}

    static final List<Leak> leaks = new ArrayList<>();
    static final CyclicBarrier barrier = new CyclicBarrier(4);

    static void meet() {
        try {
            barrier.await();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void both(Object first, Object second) {
        synchronized (first) {
            meet();
            synchronized (second) {}
        }
    }

    static void both(Lock first, Lock second) {
        first.lock();
        meet();
        second.lock();
    }

    static void parkVirtually() {
        while (true) LockSupport.park();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1234 || args.length == 0; i++) leaks.add(new Leak(i, new long[i == 7 ? 300_000 : 100]));
        Object left = new Left(), right = new Right();
        Lock up = new ReentrantLock(), down = new ReentrantLock();
        Thread.startVirtualThread(Stuck::parkVirtually);
        Thread.ofPlatform().name("left").start(() -> both(left, right));
        Thread.ofPlatform().name("right").start(() -> both(right, left));
        Thread.ofPlatform().name("up").start(() -> both(up, down));
        Thread.ofPlatform().name("down").start(() -> both(down, up));
        for (long[] stuck = null; stuck == null || stuck.length < 4; Thread.sleep(10)) {
            stuck = java.lang.management.ManagementFactory.getThreadMXBean().findDeadlockedThreads();
        }
        System.out.println("stuck");
    }
}
