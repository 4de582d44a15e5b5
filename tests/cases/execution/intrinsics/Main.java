import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import sun.misc.Unsafe;

@SuppressWarnings("removal")
public final class Main {
    interface Case {
        Object run(int i) throws Throwable;
    }

    static final class Box {
        boolean z;
        byte b;
        short s;
        int i;
        long l;
        float f;
        double d;
        Object o;

        @Override
        public String toString() {
            return z + " " + b + " " + s + " " + i + " " + l + " " + f + " " + d + " " + o;
        }
    }

    private static final Unsafe UNSAFE;
    private static final Object[] VALUES = {null, "text", 5, new int[] {1, 2, 3}, new String[] {"a", "b", null},
        new Object[] {"c", 1, "d"}, new long[][] {{7}, {}}, new Runnable[3], new StringBuilder("sb"), new boolean[3], new byte[3]};
    private static final Class<?>[] CLASSES = {null, Object.class, String.class, CharSequence.class, int.class, void.class, int[].class,
        Object[].class, Comparable[].class, Number.class, Cloneable.class, long[][].class, Box.class};
    private static final String LATIN = "The quick brown f\u00f6x jumps over the lazy dog, twice over.";
    private static final String WIDE = LATIN + "\u20ac and more";
    private static final VarHandle INT = field("i", int.class), LONG = field("l", long.class), OBJECT = field("o", Object.class);
    private static final VarHandle BYTE = field("b", byte.class), DOUBLE = field("d", double.class), FLAG = field("z", boolean.class);
    private static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    private static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    private static final MethodHandle INVOKER = SITE.dynamicInvoker();
    private static final MethodHandle LENGTH;

    static {
        try {
            Field unsafe = Unsafe.class.getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            UNSAFE = (Unsafe) unsafe.get(null);
            LENGTH = MethodHandles.lookup().findVirtual(CharSequence.class, "length", MethodType.methodType(int.class))
                .asType(MethodType.methodType(long.class, Object.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private Main() {}

    private static VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(Box.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static Object value(int i) {
        return VALUES[i % VALUES.length];
    }

    private static Class<?> type(int i) {
        return CLASSES[i % CLASSES.length];
    }

    private static void check(String name, Case tested) {
        long sum = 0;
        int failures = 0;
        for (int i = 0; i < 3000; i++) {
            String text;
            try {
                text = Arrays.deepToString(new Object[] {tested.run(i)});
            } catch (Throwable thrown) {
                text = thrown.getClass().getName();
                failures++;
            }
            for (char c : text.toCharArray()) {
                sum = sum * 131 + c;
            }
        }
        System.out.println(name + ": " + sum + ", " + failures + " threw");
    }

    private static void types() {
        check("getClass", i -> value(i).getClass());
        check("isInstance", i -> type(i).isInstance(value(i)) + " " + CharSequence.class.isInstance(value(i)) + int.class.isInstance(value(i)));
        check("isAssignableFrom", i -> type(i).isAssignableFrom(type(i / 13)));
        check("cast", i -> type(i).cast(value(i)));
        check("constant cast", i -> String.class.cast(value(i)).length());
        check("newInstance", i -> Array.newInstance(type(i), i % 4 - 1));
        check("constant newInstance", i -> Array.newInstance(short.class, i % 4 - 1));
        check("allocateInstance", i -> UNSAFE.allocateInstance(i % 2 == 0 ? Box.class : type(1 + i % 3)).getClass());
        check("clone", i -> i % 2 == 0 ? ((Object[]) value(i)).clone().getClass() : ((int[]) value(i)).clone());
        check("array store", i -> ((Object[]) value(i)).clone()[0] = value(i / 11));
        check("identity hash", i -> {
            Object fresh = i % 3 == 0 ? null : new Object();
            int first = System.identityHashCode(fresh);
            synchronized (fresh) {
                return first == fresh.hashCode();
            }
        });
        check("refersTo", i -> new WeakReference<>(value(i)).refersTo(value(i / 2)));
    }

    private static void ranges() {
        check("arraycopy", i -> {
            Object target = value(i / 11) == null ? null : Array.newInstance(value(i / 11).getClass().getComponentType(), 3);
            System.arraycopy(value(i), i % 3, target, i % 5 / 2, i % 7 / 2 - 1 + i % 2);
            return target;
        });
        check("checkIndex", i -> Objects.checkIndex(i % 7 - 2, i % 5 - 1) + Objects.checkIndex(i % 3 - 1L, 1L << i % 64));
        check("charAt", i -> (i % 2 == 0 ? LATIN : WIDE).charAt(i % 71 - 2));
        check("equals", i -> LATIN.substring(i % 5, 40 + i % 3).equals(LATIN.substring(i % 7, 41)));
        check("compareTo", i -> LATIN.substring(i % 5, 9 + i % 37).compareTo((i % 4 == 0 ? WIDE : LATIN).substring(i % 3)));
        check("indexOf", i -> LATIN.indexOf(i % 300, i % 67 - 3) + " " + LATIN.indexOf(LATIN.substring(i % 50, i % 50 + i % 4), i % 9));
        check("hashCode", i -> LATIN.substring(i % 53).hashCode() + WIDE.substring(i % 59).hashCode()
            + Arrays.hashCode(LATIN.substring(i % 47).getBytes(StandardCharsets.UTF_8)) + Arrays.hashCode(WIDE.substring(i % 9).toCharArray())
            + Arrays.hashCode(new int[] {i, -i, 3, 4, 5}) + Arrays.hashCode(new short[] {(short) -i, 2, 3, 4, 5}));
        check("getChars", i -> {
            char[] chars = new char[50];
            LATIN.getChars(i % 5, i % 59, chars, i % 3);
            return chars;
        });
        check("from chars", i -> new String(WIDE.toCharArray(), i % 31, i % 43));
        check("widen", i -> new StringBuilder(LATIN.substring(i % 50)).append('\u20ac').append(LATIN, i % 9, 50));
        check("decode", i -> new String(LATIN.getBytes(StandardCharsets.UTF_8), i % 29, i % 31, StandardCharsets.UTF_8));
    }

    private static void handles() {
        Box box = new Box();
        check("atomics", i -> INT.getAndAdd(box, i) + " " + LONG.getAndAdd(box, -3L * i) + " " + INT.compareAndSet(box, box.i + i % 2, i)
            + LONG.compareAndExchange(box, box.l - i % 3, (long) i << 33) + OBJECT.getAndSet(box, "v" + i)
            + OBJECT.compareAndExchange(box, i % 2 == 0 ? box.o : null, i) + BYTE.getAndAdd(box, (byte) i)
            + DOUBLE.getAndAdd(box, 0.5) + FLAG.getAndSet(box, i % 3 == 0) + box);
        check("exact atomics", i -> (int) INT.getAndSet(i % 9 == 0 ? null : box, i) + (long) LONG.getAcquire(box));
        check("elements", i -> {
            Object[] array = ((Object[]) value(i)).clone();
            ELEMENT.setRelease(array, i % 4, value(i / 11));
            return ELEMENT.getVolatile(array, i % 3);
        });
        long memory = UNSAFE.allocateMemory(16);
        check("raw memory", i -> {
            UNSAFE.putLong(memory, i * 0x0123456789ABCDEFL);
            UNSAFE.putDouble(memory + 8, i);
            ByteBuffer buffer = ByteBuffer.allocate(16).order(i % 2 == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            buffer.putLong(i % 7, UNSAFE.getLong(memory)).putShort(i % 9, (short) -i);
            return buffer.getInt(i % 14) + " " + UNSAFE.getByte(memory + 3) + Integer.toHexString(UNSAFE.getChar(memory + 2))
                + UNSAFE.getFloat(memory + 12);
        });
        check("method handle", i -> (long) LENGTH.invokeExact(value(i)));
        check("call site", i -> {
            int before = (int) INVOKER.invokeExact();
            if (i % 400 == 399) {
                SITE.setTarget(MethodHandles.constant(int.class, i));
            }
            return before + " " + (int) INVOKER.invokeExact();
        });
    }

    public static void main(String[] arguments) {
        types();
        ranges();
        handles();
        check("fma", i -> Math.fma(i, 0.1, -i / 10.0) + " " + Math.fma(i, 0.1f, -i / 10f));
        check("bits", i -> Float.intBitsToFloat(i << 19) + " " + Double.doubleToRawLongBits(-i) + Double.longBitsToDouble((long) i << 51) + Float.floatToRawIntBits(i));
    }
}
