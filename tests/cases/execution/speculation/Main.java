import java.util.Arrays;

public class Main {
    private static final int WARM = 3000;
    private static Object seen;

    static final class Cell {
        byte small;
        long large;
        Object next;
    }

    static String lockedTemporary(int i) {
        Cell outer = new Cell();
        Cell inner = new Cell();
        double[] pair = {i, -0.0};
        outer.next = inner;
        inner.next = pair;
        synchronized (outer) {
            synchronized (outer) {
                inner.small = (byte) (i + 200);
                outer.large = (long) i << 33;
                if (i < WARM) return null;
                outer.notifyAll();
            }
            seen = Thread.holdsLock(outer);
        }
        return seen + " " + Thread.holdsLock(outer) + " " + outer.large + " " + ((Cell) outer.next).small + Arrays.toString((double[]) inner.next);
    }

    static Cell cell(long value) {
        Cell made = new Cell();
        made.large = value;
        return made;
    }

    /** `kept` is also the first `total`, so those two must stay one object; `previous` is never `current`. */
    static long carried(int rounds, boolean surprises) {
        Cell kept = cell(1), total = kept, previous = cell(0), current = cell(1), best = cell(-1);
        for (int i = 0; i < rounds; i++) {
            total.large += 5;
            total = cell(total.large + kept.large);
            Cell next = cell(previous.large + current.large);
            previous = current;
            current = next;
            if (i % 3 == 0) best = cell(best.large + i);
            best.small++;
            if (surprises && i == 7) seen = previous.large + " " + current.large + " " + best.large + " " + best.small;
        }
        return total.large + 31 * current.large + previous.large + best.large * best.small;
    }

    static int failingChecks(int[] values, Object object, int i) {
        try {
            return values[i % 5] / (i % 7) + ((String) object).length();
        } catch (NullPointerException | ArrayIndexOutOfBoundsException | ArithmeticException | ClassCastException e) {
            seen = e;
            return e.getClass().getName().length();
        }
    }

    static void shift(int[] from, int[] to, int distance) {
        for (int i = 0; i < from.length - 40; i++) to[i + distance] = from[i] + from[20];
    }

    static int walk(int[] values, int end) {
        int hash = 0;
        for (int i = 0; i < end; i++) hash = 31 * hash + values[i];
        return hash;
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < WARM; i++) lockedTemporary(i);
        System.out.println(lockedTemporary(WARM));

        long sum = 0;
        for (int i = 0; i < WARM; i++) sum += carried(i % 20, false);
        System.out.println(sum + " " + carried(12, true) + " " + seen);
        for (int i = 0; i < 4 * WARM; i++) sum += failingChecks(i % 11 == 0 ? null : new int[] {9, 8, 7, 6}, i % 3 == 0 ? sum : "text", i);
        System.out.println(sum + " " + ((Throwable) seen).getStackTrace()[0]);

        int[] values = new int[300];
        Arrays.setAll(values, i -> i * i);
        for (int i = 0; i < 200; i++) shift(values, new int[300], 0);
        for (int distance = 0; distance < 40; distance++) {
            shift(values, values, distance);
            for (int end = 0; end < 300; end += 13) sum += walk(values, end);
        }
        System.out.println(sum + " " + Arrays.hashCode(values));
        try {
            walk(values, 301);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
    }
}
