import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;

/** What generated programs inherit and work on. */
public abstract class Parts extends Runner implements IntConsumer {
    static int round, fuel, si;
    static long sl;
    static Object sink;
    static Cell kept = new Cell(1);
    static Square square = new Square(3);
    static Shape shape = new Square(5);
    static final int[] ints = new int[16];
    static long[] longs = new long[8];
    static double[] doubles = new double[8];
    static byte[] bytes = new byte[16];
    static char[] chars = new char[16];
    static Object[] objects = new Object[4];

    protected Parts() {}

    /** Mostly ordinary numbers, with an extreme one now and then. */
    static double sample(int seed, int index) {
        int bits = (seed + index) * 0x9E3779B9;
        bits ^= bits >>> 15;
        if (bits % 29 != 0) return (bits >> (seed & 24)) * (index % 3 == 0 ? 1 : 0.37);
        return switch (bits >>> 8 & 7) {
            case 0 -> seed % 4 == 0 ? Double.NaN : 1;
            case 1 -> -0d;
            case 2 -> 0;
            case 3 -> seed % 3 == 0 ? 1e30 : -1;
            case 4 -> Integer.MIN_VALUE;
            default -> bits * 1e9;
        };
    }

    static int check(int value, boolean fails) {
        if (fails) throw new Oops();
        return value;
    }

    static int sometimesThrow(int value) { return check(value * 3, value % 23 == 0); }

    static Object box(int value) { return new int[] {value, 0, 0, 0, 0}; }

    static int unbox(Object boxed) { return ((int[]) boxed)[0]; }

    static int twice(IntUnaryOperator function, int x) {
        return function.applyAsInt(function.applyAsInt(x));
    }

    static int descend(int depth, Cell cell) {
        return depth <= 0 ? cell.i++ : descend(depth - 1, depth == 2 ? new Cell(cell.i) : cell) * 3 + cell.i;
    }

    static class Cell implements Visible {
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

        Cell(int seed, Cell next) {
            this(seed);
            this.next = next;
        }

        synchronized int locked(int x) { return i += 1000 / x; }

        final int small() { return i < 0 && next != null ? next.i : i; }

        final Cell nextOrSelf() { return next != null ? next : this; }

        final boolean isOdd() { return (i & 1) != 0 && l != 0; }

        final long total() { return i + l + b + c + s + Double.doubleToLongBits(d + f) + (next == null ? 0 : next == this ? 1 : next.i); }

        @Override public void show() { see(total() + v); }
    }

    record Pair(int x, double y) implements Visible {
        Pair plus(Pair other) { return new Pair(x + other.x, y + other.y); }

        @Override public void show() { see(x + y); }
    }

    interface Shape {
        int area(int x);

        default int twice(int x) { return area(x) * 2; }
    }

    static class Square implements Shape {
        final int side;

        Square(int side) { this.side = side; }

        @Override public int area(int x) { return x + side; }
    }

    /** A class of its own, so that verifying a program loads none of the shapes. */
    static final class Maker {
        private Maker() {}

        static Shape of(int kind) {
            return switch (kind) {
                case 0 -> new Square(round);
                case 1 -> new Square(1) { @Override public int area(int x) { return x ^ 85; } };
                case 2 -> new Shape() { @Override public int area(int x) { return ints[x & 15] = kept.i += ++si; } };
                case 3 -> x -> 99 % (x & 63);
                case 4 -> new Shape() {
                    @Override public int area(int x) { return -x; }

                    @Override public int twice(int x) { return check(x, x % 7 == 0); }
                };
                default -> null;
            };
        }
    }

    static final class Lazy {
        static int count = ++si + kept.i++;

        private Lazy() {}
    }

    static final class Handles {
        static final VarHandle I;
        static final MethodHandle AREA;

        private Handles() {}

        static {
            try {
                I = MethodHandles.lookup().findVarHandle(Cell.class, "i", int.class);
                AREA = MethodHandles.lookup().findVirtual(Shape.class, "area", MethodType.methodType(int.class, int.class));
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        static int area(Shape receiver, int x) {
            try {
                return (int) AREA.invokeExact(receiver, x);
            } catch (Throwable e) {
                return -7;
            }
        }
    }

    static final class Oops extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
