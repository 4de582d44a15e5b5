import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.WeakHashMap;

/** Loads for a collector. Each prints a checksum, and how long its batches of operations took. */
public final class Workloads {
    private Workloads() {}

    /** The times of one thread's batches, which take some microseconds each unless the thread is stalled. */
    static final class Batches {
        private int[] micros = new int[1 << 12];
        private int count;
        private long last = System.nanoTime();

        void end() {
            long now = System.nanoTime();
            if (count == micros.length) micros = Arrays.copyOf(micros, 2 * count);
            micros[count++] = (int) ((now - last) / 1000);
            last = now;
        }

        static void print(long checksum, List<Batches> all) {
            int[] sorted = all.stream().flatMapToInt(each -> Arrays.stream(each.micros, 0, each.count)).sorted().toArray();
            int n = sorted.length;
            System.out.println(checksum + " " + sorted[n / 2] + " " + sorted[(int) (n * 0.99)] + " "
                    + sorted[(int) (n * 0.999)] + " " + sorted[n - 1]);
        }
    }

    record Entry(long stamp, String name, byte[] payload) {}

    private static Entry entry(int key, SplittableRandom random) {
        return new Entry(key, "entry-" + key, new byte[32 + random.nextInt(64)]);
    }

    /** A cache of small entries under steady replacement, with some short-lived garbage for each. */
    private static void churn(int scale) {
        int size = 1_500_000 * scale;
        SplittableRandom random = new SplittableRandom(1);
        Map<Integer, Entry> cache = HashMap.newHashMap(size);
        for (int key = 0; key < size; key++) cache.put(key, entry(key, random));
        long sum = 0;
        Batches batches = new Batches();
        for (long i = 0; i < 4L * size; i++) {
            int key = random.nextInt(size);
            Entry replaced = cache.put(key, entry(key, random));
            sum += replaced.payload().length + (replaced.name() + '/' + i).length();
            if (i % 256 == 0) batches.end();
        }
        Batches.print(sum, List.of(batches));
    }

    record Tree(Tree left, Tree right) {
        static Tree of(int depth, Batches batches) {
            if (depth == 12) batches.end();
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1, batches), of(depth - 1, batches));
        }

        int size(int depth, Batches batches) {
            if (depth == 12) batches.end();
            return left == null ? 1 : 1 + left.size(depth - 1, batches) + right.size(depth - 1, batches);
        }
    }

    /** One tree that stays, and many of all sizes that do not. */
    private static void trees(int scale) {
        Batches batches = new Batches();
        Tree kept = Tree.of(21, batches);
        long sum = 0;
        for (int depth = 8; depth <= 20; depth += 4) {
            for (int i = 0; i < scale << (24 - depth); i++) {
                sum += Tree.of(depth, batches).size(depth, batches);
                if (depth < 12 && i % 16 == 0) batches.end();
            }
        }
        Batches.print(sum + kept.size(21, batches), List.of(batches));
    }

    /** Buffers of up to 4 MB that replace each other. */
    private static void arrays(int scale) {
        SplittableRandom random = new SplittableRandom(2);
        long[][] kept = new long[64 * scale][];
        long sum = 0;
        Batches batches = new Batches();
        for (int i = 0; i < 4000 * scale; i++) {
            long[] fresh = new long[(1 << 15) + random.nextInt(15 << 15)];
            for (int at = 0; at < fresh.length; at += 64) fresh[at] = i;
            sum += fresh[fresh.length / 128 * 64];
            if (i % 4 == 0) kept[random.nextInt(kept.length)] = fresh;
            batches.end();
        }
        Batches.print(sum + kept.length, List.of(batches));
    }

    /** Many threads, each with a window of recent messages. A batch includes waiting for a processor. */
    private static void threads(int scale) throws InterruptedException {
        long[] sums = new long[32];
        List<Batches> all = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int number = 0; number < sums.length; number++) {
            int own = number;
            Batches batches = new Batches();
            all.add(batches);
            threads.add(Thread.ofPlatform().start(() -> {
                SplittableRandom random = new SplittableRandom(own);
                Entry[] recent = new Entry[256];
                long sum = 0;
                for (int i = 0; i < 1_000_000 * scale; i++) {
                    sum += (recent[i % recent.length] = entry(i, random)).name().length();
                    if (i % 1024 == 0) batches.end();
                }
                sums[own] = sum;
            }));
        }
        for (Thread thread : threads) thread.join();
        Batches.print(Arrays.stream(sums).sum(), all);
    }

    /** Notes attached to objects that live for a while. */
    private static void weakMaps(int scale) {
        SplittableRandom random = new SplittableRandom(3);
        Object[] owners = new Object[300_000 * scale];
        Map<Object, Entry> notes = new WeakHashMap<>(8 * owners.length);
        long sum = 0;
        Batches batches = new Batches();
        for (int i = 0; i < 10 * owners.length; i++) {
            int at = random.nextInt(owners.length);
            if (owners[at] != null) sum += notes.get(owners[at]).stamp();
            notes.put(owners[at] = new Object(), entry(i, random));
            if (i % 256 == 0) batches.end();
        }
        Batches.print(sum, List.of(batches));
    }

    public static void main(String[] args) throws InterruptedException {
        int scale = Integer.parseInt(args[1]);
        switch (args[0]) {
            case "churn" -> churn(scale);
            case "trees" -> trees(scale);
            case "arrays" -> arrays(scale);
            case "threads" -> threads(scale);
            case "weak-maps" -> weakMaps(scale);
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
