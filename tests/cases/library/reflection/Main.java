import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class Main {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note { String text() default "none"; long big() default 1L << 40; double[] parts() default {0.5}; Class<?> type() default int.class; }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE)
    @interface Use { int value(); }

    sealed interface Shape permits Box, Dot { default String name() { return "shape"; } }
    record Box<T>(@Note(text = "w") int width, List<@Use(1) T> items) implements Shape {}
    enum Dot implements Shape { ONE; public String name(int n) { return "dot"; } }

    @Note(text = "é", big = -3)
    protected static class Sample<K extends Comparable<K>> {
        @Note private transient volatile Map<K, @Use(2) String> table;
        Sample(@Note(parts = {1, 2}) final int first, String... rest) throws java.io.IOException {}
        static double widen(long a, float b, double c, int d) { return a + b + c + d; }
        static void fail() { throw new IllegalStateException("inside"); }
        public <E extends Exception> @Use(3) K pick(K one) throws E { return one; }
    }

    static void show(String name, Callable<?> what) {
        try {
            Object value = what.call();
            System.out.println(name + ": " + Arrays.deepToString(new Object[] {value}));
        } catch (Exception e) {
            System.out.println(name + ": " + e.getClass().getName() + (e instanceof InvocationTargetException ? " of " + e.getCause() : ""));
        }
    }

    static List<String> sorted(Object[] items) { return Arrays.stream(items).map(String::valueOf).sorted().toList(); }
    static String read(Note note) { return note.text() + " " + note.big() + " " + Arrays.toString(note.parts()) + " " + note.type(); }

    public static void main(String[] args) throws Exception {
        Class<?> sample = Sample.class;
        Constructor<?> constructor = sample.getDeclaredConstructors()[0];
        Method pick = sample.getMethod("pick", Comparable.class);
        Field table = sample.getDeclaredField("table");
        show("class", () -> sample.toGenericString() + " " + read(sample.getAnnotation(Note.class)));
        show("methods", () -> sorted(sample.getDeclaredMethods()));
        show("generic", () -> List.of(pick.toGenericString(), table.toGenericString(), constructor.toGenericString()));
        show("type uses", () -> List.of(pick.getAnnotatedReturnType(), table.getAnnotatedType()));
        show("parameters", () -> sorted(constructor.getParameters()) + read(constructor.getParameters()[0].getAnnotation(Note.class)));
        show("default", () -> Note.class.getMethod("big").getDefaultValue());
        for (RecordComponent c : Box.class.getRecordComponents())
            show("component", () -> List.of(c, c.getAccessor(), c.getAnnotatedType(), c.getAnnotations().length));
        show("permitted", () -> new Object[] {Shape.class.getPermittedSubclasses(), sample.getPermittedSubclasses()});
        show("nest", () -> Dot.class.getNestHost() + " " + sorted(Box.class.getNestMembers()) + " " + sample.isNestmateOf(String.class));
        show("nesting", () -> sorted(Main.class.getDeclaredClasses()) + " " + sample.getDeclaringClass() + " " + sample.getSimpleName());
        class Local {}
        show("local", () -> Local.class.getEnclosingMethod() + " " + Local.class.getDeclaringClass() + " " + new Object() {}.getClass().isAnonymousClass());
        for (Class<?> c : List.of(int.class, void.class, int[].class, Sample[][].class, Shape.class))
            show(c.getName(), () -> Arrays.asList(c.getModifiers(), sorted(c.getInterfaces()), c.getSuperclass(), c.getDeclaredFields().length, c.getNestHost(), c.accessFlags(), c.getModule().getName()));

        Method widen = sample.getDeclaredMethod("widen", long.class, float.class, double.class, int.class);
        show("widened", () -> widen.invoke(null, 'a', -2L, 1.5f, (byte) -1));
        show("narrowed", () -> widen.invoke(null, 1.0, 1, 1, 1));
        show("null primitive", () -> widen.invoke(null, null, 1, 1, 1));
        show("too few", () -> widen.invoke(null, 1));
        show("wrong receiver", () -> pick.invoke("text", 1));
        show("no receiver", () -> pick.invoke(null, 1));
        show("thrown", () -> sample.getDeclaredMethod("fail").invoke(null));
        show("default method", () -> Shape.class.getMethod("name").invoke(Dot.ONE));
        show("native", () -> Object.class.getMethod("getClass").invoke(new int[0]));
        show("constructed", () -> pick.invoke(constructor.newInstance(1, new String[0]), "kept"));
        show("record field", () -> { Field f = Box.class.getDeclaredField("width"); f.setAccessible(true); f.set(new Box<>(1, null), 2); return "set"; });
        show("proxy", () -> Proxy.newProxyInstance(Main.class.getClassLoader(), new Class<?>[] {Callable.class}, (p, m, a) -> m.getName()).toString());

        show("grid", () -> Array.newInstance(short.class, 2, 1));
        show("void array", () -> Array.newInstance(void.class, 1));
        show("negative", () -> Array.newInstance(String.class, 0, -1));
        show("too deep", () -> Array.newInstance(int[].class, new int[255]));
        show("get widened", () -> List.of(Array.getDouble(new byte[] {-3}, 0), Array.getInt(new char[] {0xFFFF}, 0), Array.get(new float[] {2}, 0)));
        show("char as short", () -> Array.getShort(new char[1], 0));
        show("byte as char", () -> Array.getChar(new byte[1], 0));
        show("set widened", () -> { long[] a = new long[2]; Array.setByte(a, 0, (byte) -7); Array.set(a, 1, 'x'); return a; });
        show("set wrong", () -> { Array.set(new String[1], 0, 1); return "set"; });
        show("past the end", () -> Array.get(new int[1], 1));
        show("no array", () -> Array.getLength("text"));
    }
}
