import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** Runs in the VM under test: prints, for each program of a folder, a sum of all that the program has seen. */
public class Runner {
    public static final int ROUNDS = 240, WARM_ROUNDS = 130;

    public interface Visible { void show(); }

    private static long sum;

    protected Runner() {}

    /** Each program has its own Parts, so it starts with no profile and with no subclass loaded. */
    private static final class Loader extends ClassLoader {
        private final String folder;

        Loader(String folder) { this.folder = folder; }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("P")) return super.loadClass(name, resolve);
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            try (InputStream in = new FileInputStream(folder + "/" + name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** FOLDER FIRST END. With -Dtrace=true it prints each thing seen. */
    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (long seed = Long.parseLong(arguments[1]); seed < Long.parseLong(arguments[2]); seed++) {
            IntConsumer program = (IntConsumer) new Loader(arguments[0]).loadClass("P" + seed).getConstructor().newInstance();
            sum = 0;
            for (int round = 0; round < ROUNDS; round++) {
                if (TRACES) System.out.println("round " + round);
                try {
                    program.accept(round);
                } catch (RuntimeException e) {
                    caught(e);
                }
            }
            System.out.println(seed + ": " + sum);
        }
    }

    private static final boolean TRACES = Boolean.getBoolean("trace");

    public static void see(long value) {
        if (TRACES) System.out.println(value);
        sum = Long.rotateLeft(sum ^ value, 29) * 0x9E3779B97F4A7C15L + 1;
    }

    public static void see(double value) {
        see(Double.doubleToLongBits(value));
    }

    public static void see(Object value) {
        switch (value == null ? "" : value.getClass().getName()) {
            case "[Z" -> see(Arrays.hashCode((boolean[]) value));
            case "[B" -> see(Arrays.hashCode((byte[]) value));
            case "[C" -> see(Arrays.hashCode((char[]) value));
            case "[S" -> see(Arrays.hashCode((short[]) value));
            case "[I" -> see(Arrays.hashCode((int[]) value));
            case "[J" -> see(Arrays.hashCode((long[]) value));
            case "[F" -> see(Arrays.hashCode((float[]) value));
            case "[D" -> see(Arrays.hashCode((double[]) value));
            case "", "java.lang.Integer", "java.lang.String" -> see(value == null ? 0 : value.hashCode());
            default -> {
                if (value instanceof Visible visible) visible.show();
                see(value.getClass().isHidden() ? 1 : value.getClass().getName().hashCode());
            }
        }
    }

    /** The program's own frames count too, and so does the index that was out of bounds. */
    public static void caught(Throwable thrown) {
        see(thrown);
        if (thrown instanceof ArrayIndexOutOfBoundsException) see(thrown.getMessage());
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getClassName().startsWith("P")) see(frame.getLineNumber());
        }
    }
}
