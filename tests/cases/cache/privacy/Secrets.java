import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.LongSupplier;

/** Keeps secrets in every kind of place that a compiler may take for constant. */
public class Secrets {
    record Key(long bits, String text) {}

    static final String TEXT = System.getenv("SECRET"), PROPERTY = System.getProperty("secret").intern();
    static final byte[] BYTES = TEXT.getBytes();
    static final long LONG = ByteBuffer.wrap(BYTES).order(ByteOrder.LITTLE_ENDIAN).getLong();
    static final int INT = ByteBuffer.wrap(BYTES).order(ByteOrder.LITTLE_ENDIAN).getInt(8);
    static final double DOUBLE = Double.longBitsToDouble(LONG);
    static final Long BOXED = LONG;
    static final Key RECORD = new Key(LONG, TEXT);
    static final List<Long> LIST = List.of(LONG, LONG, LONG);
    static final LongSupplier CAPTURED = capture(LONG);
    static final MethodHandle CONSTANT = MethodHandles.constant(long.class, LONG);
    static final MethodHandle BOUND = MethodHandles.insertArguments(MethodHandles.identity(long.class), 0, LONG);

    static LongSupplier capture(long value) { return () -> value; }

    static long numbers(long i) { return (i ^ LONG) + (i ^ INT) + (long) (DOUBLE / i) + (i ^ BOXED); }
    static long objects(long i) { return (i ^ RECORD.bits()) + (i ^ LIST.get(1)) + (i ^ CAPTURED.getAsLong()); }
    static long handles(long i) throws Throwable { return (i ^ (long) CONSTANT.invokeExact()) + (i ^ (long) BOUND.invokeExact()); }
    static long texts(long i, String argument) {
        return TEXT.charAt(0) * i + BYTES[1] + TEXT.hashCode() + (TEXT + i + PROPERTY + argument + "not a secret").hashCode();
    }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        for (long i = 1; i < 20_000; i++) sum = sum * 31 + numbers(i) + objects(i) + handles(i) + texts(i, args[0]);
        System.out.println(sum);
    }
}
