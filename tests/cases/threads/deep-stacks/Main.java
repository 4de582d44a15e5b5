import java.util.*;
import java.util.concurrent.FutureTask;

public class Main {
    static class Unwind extends RuntimeException {
        int frames;

        Unwind(int frames, boolean hasTrace) {
            super(null, null, false, hasTrace);
            this.frames = frames;
        }
    }

    final Random random;
    long digest;
    int budget = 6000;

    Main(int seed) { random = new Random(seed); }

    void note(long value) { digest = 31 * digest + value; }

    /** Goes deeper in one of several ways, twice now and then, and yields on the way. */
    void step(int depth) {
        if (random.nextInt(6) == 0) Thread.yield();
        if (--budget < 0 || depth > 60) {
            switch (random.nextInt(8)) {
                case 0 -> throw new Unwind(random.nextInt(5), random.nextBoolean());
                case 1 -> note(Arrays.stream(new Throwable().getStackTrace()).filter(frame -> frame.getMethodName().equals("step")).count());
                default -> Thread.yield();
            }
            return;
        }
        String kept = "at " + depth;
        for (int times = random.nextInt(9) == 0 ? 2 : 1; times > 0; times--) {
            switch (random.nextInt(5)) {
                case 0 -> note((long) half(depth, kept));
                case 1 -> note(many(depth, 1L << 40, kept, 3, new int[] {depth}, 5, kept + "!", 7.5, new long[] {8}));
                case 2 -> note(locked(depth, new StringBuilder(kept)).length());
                case 3 -> catching(depth);
                default -> step(depth + 1);
            }
        }
        note(kept.hashCode());
    }

    double half(int depth, String kept) {
        step(depth + 1);
        return kept.hashCode() / 2.0;
    }

    long many(int depth, long b, String c, int d, int[] e, int f, String g, double h, long[] i) {
        step(depth + 1);
        return b + c.length() + d + e[0] + f + g.hashCode() + (long) h + i[0];
    }

    StringBuilder locked(int depth, StringBuilder lock) {
        synchronized (lock) {
            step(depth + 1);
            return lock.append(Thread.holdsLock(lock));
        }
    }

    void catching(int depth) {
        try {
            step(depth + 1);
        } catch (Unwind unwind) {
            note(depth);
            if (unwind.frames-- > 0) throw unwind;
        }
    }

    long run() {
        while (budget > 0) {
            try {
                step(0);
            } catch (Unwind unwind) {
                note(-1);
            }
        }
        return digest;
    }

    public static void main(String[] args) throws Exception {
        List<FutureTask<Long>> tasks = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int seed = 0; seed < 8; seed++) {
            tasks.add(new FutureTask<>(new Main(seed)::run));
            threads.add(Thread.startVirtualThread(tasks.getLast()));
        }
        for (Thread thread : threads) {
            while (!thread.join(java.time.Duration.ofMillis(1))) threads.forEach(Thread::getStackTrace);
        }
        for (int seed = 0; seed < 8; seed++) System.out.println(tasks.get(seed).get() + " " + (tasks.get(seed).get() == new Main(seed).run()));
    }
}
