import java.util.*;
import java.util.concurrent.*;

public class Main {
    interface Body { long run(int id) throws Exception; }

    static final Object LOCK = new Object();
    static long counter;
    static volatile boolean stop;
    static volatile Shape shape = new Shape();

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { @Override int sides() { return 4; } }
    static class Late { static Shape make() { return new Square(); } }

    static class Sleepy {
        static final long VALUE;
        static {
            Thread.yield();
            java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
            VALUE = 7;
        }
    }

    static long sum(int count, Body body) throws Exception {
        try (var pool = Executors.newVirtualThreadPerTaskExecutor()) {
            var results = new ArrayList<Future<Long>>();
            for (int i = 0; i < count; i++) {
                int id = i;
                results.add(pool.submit(() -> body.run(id)));
            }
            long sum = 0;
            for (var result : results) sum += result.get();
            return sum;
        }
    }

    static synchronized void countInMethod(int step) {
        synchronized (LOCK) { counter++; }
        if (step % 16 == 0) Thread.yield();
    }

    static long contend(int id) {
        long[] own = {id};
        double half = id / 2.0;
        for (int step = 0; step < 400; step++) {
            synchronized (LOCK) {
                long seen = counter;
                if (step % 8 == 0) Thread.yield();
                counter = seen + 1;
            }
            countInMethod(step);
            own = new long[] {own[0] + 1};
            if (id == 0 && step % 100 == 0) System.gc();
        }
        return own[0] + (long) (half * 2);
    }

    static int sidesAround(Runnable pause) {
        int before = shape.sides();
        pause.run();
        return before * 10 + shape.sides();
    }

    static int bottomless(int depth) { return bottomless(depth + 1) + 1; }

    static void spin(CountDownLatch started) {
        started.countDown();
        while (!stop) Thread.onSpinWait();
    }

    public static void main(String[] args) throws Exception {
        Check.once("contended, with a platform thread", () -> {
            Thread platform = Thread.ofPlatform().start(() -> contend(1));
            long sum = sum(20, Main::contend);
            platform.join();
            return sum + " " + counter;
        });
        Check.once("timed waits, held twice", () -> sum(50, id -> {
            synchronized (LOCK) {
                synchronized (LOCK) { LOCK.wait(2); }
                return Thread.holdsLock(LOCK) ? 1 : 0;
            }
        }));
        Check.once("interrupted in wait", () -> {
            var result = new FutureTask<>(() -> {
                synchronized (LOCK) {
                    try {
                        while (true) LOCK.wait();
                    } catch (InterruptedException e) {
                        return Thread.holdsLock(LOCK) + " " + Thread.interrupted();
                    }
                }
            });
            Thread waiter = Thread.startVirtualThread(result);
            while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
            waiter.interrupt();
            return result.get();
        });
        Check.once("wait without the lock", () -> sum(1, id -> { LOCK.wait(); return 0; }));
        Check.once("pinned in an initializer", () -> sum(10, id -> Sleepy.VALUE));
        Check.once("invalidated while parked", () -> {
            for (int i = 0; i < 20_000; i++) sidesAround(() -> {});
            var gate = new Semaphore(0);
            var result = new FutureTask<>(() -> sidesAround(gate::acquireUninterruptibly));
            Thread parked = Thread.startVirtualThread(result);
            while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
            shape = Late.make();
            gate.release();
            return result.get();
        });
        Check.once("overflow", () -> sum(2, id -> {
            try {
                return bottomless(0);
            } catch (StackOverflowError e) {
                Thread.yield();
                return 1;
            }
        }));
        Check.once("frames of a mounted thread", () -> {
            var started = new CountDownLatch(1);
            Thread spinner = Thread.startVirtualThread(() -> spin(started));
            started.await();
            var names = Arrays.stream(spinner.getStackTrace()).map(StackTraceElement::getMethodName).toList();
            stop = true;
            spinner.join();
            return names.subList(names.indexOf("spin"), names.size()).size();
        });
    }
}
