import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

public class Main {
    static final class Node {
        final int number;
        final int[] payload;
        final int hash = System.identityHashCode(this);
        Node next;

        Node(int number, int length) {
            this.number = number;
            payload = new int[1 + length];
            payload[length] = ~number;
        }

        boolean isWhole() { return payload[payload.length - 1] == ~number && hash == System.identityHashCode(this); }
    }

    static volatile boolean stop;

    /** Chains whose nodes have one reference each, so that moving one can hide it from the marking. */
    static final class Shuffler extends Thread {
        final SplittableRandom random;
        final Node[] chains = new Node[2000];
        final WeakReference<?>[] watched = new WeakReference<?>[20_000];

        Shuffler(int seed) {
            random = new SplittableRandom(seed);
            for (int i = 0; i < watched.length; i++) add(make(i));
        }

        Node make(int number) {
            Node node = new Node(number, random.nextInt(random.nextInt(20) == 0 ? 1500 : 40));
            watched[number] = new WeakReference<>(node);
            return node;
        }

        void add(Node node) {
            int at = random.nextInt(chains.length);
            node.next = chains[at];
            chains[at] = node;
        }

        @Override public void run() {
            for (int step = 0; !stop; step++) {
                Node before = chains[random.nextInt(chains.length)];
                if (before == null || before.next == null) continue;
                Node node = before.next;
                before.next = node.next;
                add(step % 16 == 0 ? make(node.number) : node);
                if (step % 4096 == 0) Thread.yield();
            }
        }

        /** Leaves the regions sparse. */
        void thin() {
            for (int i = 0; i < chains.length; i++) {
                if (i % 8 == 0) continue;
                for (Node node = chains[i]; node != null; node = node.next) watched[node.number] = null;
                chains[i] = null;
            }
        }

        boolean isWhole() {
            int count = 0;
            for (Node node : chains) {
                for (; node != null; node = node.next, count++) {
                    if (!node.isWhole() || watched[node.number].get() != node) return false;
                }
            }
            for (Object each : watched) count -= each != null ? 1 : 0;
            return count == 0;
        }
    }

    static final CountDownLatch finalized = new CountDownLatch(1);
    static volatile Node revived;

    static final class Finalizable {
        final Node node = new Node(5, 5);

        @Override @SuppressWarnings("removal") protected void finalize() {
            revived = node;
            finalized.countDown();
        }
    }

    static Object old;

    public static void main(String[] args) throws InterruptedException {
        List<Shuffler> shufflers = IntStream.range(0, 2).mapToObj(Shuffler::new).toList();
        shufflers.forEach(Thread::start);
        for (int i = 0; i < 5; i++) System.gc();
        stop = true;
        for (Thread each : shufflers) each.join();
        System.out.println("after shuffling: " + shufflers.stream().allMatch(Shuffler::isWhole));
        shufflers.forEach(Shuffler::thin);
        for (int i = 0; i < 3; i++) System.gc();
        System.out.println("after thinning: " + shufflers.stream().allMatch(Shuffler::isWhole));

        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<?> weak = new WeakReference<>(old = new Finalizable()), phantom = new PhantomReference<>(old, queue);
        System.gc();
        old = null;
        for (int i = 0; i < 20 && !finalized.await(20, TimeUnit.MILLISECONDS); i++) System.gc();
        System.out.println("weak cleared " + weak.refersTo(null) + ", finalizer saw a whole object " + revived.isWhole());
        Reference<?> queued = null;
        for (int i = 0; i < 20 && (queued = queue.remove(20)) == null; i++) System.gc();
        System.out.println("phantom queued " + (queued == phantom));
    }
}
