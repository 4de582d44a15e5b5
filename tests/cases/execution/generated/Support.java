/** What generated programs work on, and the sum of all that they have seen. */
final class Support {
    private Support() {}

    static long sum;

    static void see(long value) {
        sum = (sum ^ value) * 0x9E3779B97F4A7C15L + 1;
    }

    static void see(double value) {
        see(Double.doubleToLongBits(value));
    }

    static void see(Object value) {
        if (value instanceof Cell cell) {
            see(cell.i + cell.l + cell.b + cell.c + cell.s + cell.v);
            see(cell.d + cell.f);
        } else {
            see(value == null ? 0 : value.getClass().getName().hashCode());
        }
    }

    /** The place of the throw counts too, unless the class library threw. */
    static void caught(Throwable thrown) {
        see(thrown);
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getModuleName() == null) {
                see(frame.getLineNumber());
                return;
            }
        }
    }

    static class Cell {
        int i;
        long l;
        double d;
        float f;
        byte b;
        char c;
        short s;
        volatile int v;
        Cell next;

        Cell(int seed) {
            i = seed;
            l = seed * 77L;
        }

        synchronized int locked(int x) {
            return i += 1000 / x;
        }

        final int small() {
            return i < 0 ? next.i : i;
        }

        final boolean isOdd() {
            return (i & 1) != 0 && l != 0;
        }
    }

    static final class Oops extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
