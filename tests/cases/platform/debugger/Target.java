import java.util.*;

public class Target {
    static int total;
    long seen;

    static String version() { return "first"; }

    int add(int amount, double scale) {
        String unused = "kept " + amount;
        List<Integer> list = new ArrayList<>(List.of(amount));
        System.gc();
        int sum = twice(amount); // line 13
        total += sum;
        return sum;
    }

    static int twice(int value) {
        int result = 2 * value;
        return result;
    }

    static void fail() { throw new IllegalStateException("on purpose"); }

    static void virtually(String name) throws InterruptedException {
        int before = name.length(); // line 26
        Thread.sleep(10);
        total += before;
    }

    public static void main(String[] args) throws Exception {
        Target target = new Target();
        System.out.println("added " + target.add(4, 1.5));
        target.seen = 1L << 40;
        try {
            fail();
        } catch (IllegalStateException e) {
            synchronized (target) {
                target.wait(1);
            }
        }
        Thread.ofVirtual().name("light").start(() -> {
            try {
                virtually("abc");
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }).join();
        System.out.println(version() + " " + total);
    }
}
