import static java.lang.constant.ConstantDescs.*;

import java.io.*;
import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Modifier;
import java.util.*;
import java.util.function.*;

public class Main {
    interface Marker {}
    interface Wide { String of(long a, int b, double c, Object d); }
    interface Narrow extends Supplier<String> { @Override String get(); }
    interface Defaults { default Supplier<String> inside() { return () -> "in " + name(); } private String name() { return "an interface"; } }
    static class Base { String who() { return "base"; } }
    static class Derived extends Base implements Cloneable {
        @Override String who() { return "derived"; }
        Supplier<String> parent() { return super::who; }
        java.util.concurrent.Callable<Object> copier() { return this::clone; }
    }
    record Point(int x, int y) {}

    static int twice(int i) { return 2 * i; }
    static long widened(long l) { return l + 1; }
    static Integer nothing() { return null; }
    static int count(Object... values) { return values.length; }
    @SuppressWarnings("unchecked") static <T> T lie(Object value) { return (T) value; }
    static Supplier<String> constant() { return () -> "same"; }

    static void show(String name, Check.Body body) {
        Check.once(name, () -> {
            try {
                return body.run();
            } catch (Throwable t) {
                return t.toString().replaceAll("/0x\\p{XDigit}+", "").lines().findFirst().get() + (t.getCause() != null ? " from " + t.getCause().getClass() : "");
            }
        });
    }

    static void references() {
        show("static, boxed", () -> ((Function<Integer, Integer>) Main::twice).apply(4));
        show("static, to Object", () -> ((Function<Integer, Object>) Main::twice).apply(4));
        show("widened argument", () -> ((IntToLongFunction) Main::widened).applyAsLong(4));
        show("unboxed and widened", () -> ((Function<Character, Long>) Main::widened).apply('a'));
        show("widened result", () -> ((IntToDoubleFunction) Main::twice).applyAsDouble(4));
        show("boxed argument", () -> ((IntFunction<String>) Objects::toString).apply(4));
        show("null argument", () -> ((Function<Integer, Integer>) Main::twice).apply(null));
        show("null result", () -> ((IntSupplier) Main::nothing).getAsInt());
        show("generic result", () -> ((ToIntFunction<Object>) Main::<Integer>lie).applyAsInt("text"));
        show("wrong argument", () -> Main.<Function<Object, Object>>lie((Function<String, Integer>) String::length).apply(1));
        show("wrong result", () -> Main.<Function<Object, Object>>lie((Function<Object, String>) Main::lie).apply(1));
        show("dropped long", () -> { ((LongConsumer) Main::widened).accept(1); return "done"; });
        show("unbound", () -> ((Function<Base, String>) Base::who).apply(new Derived()));
        show("null receiver", () -> ((Function<Base, String>) Base::who).apply(null));
        show("bound", () -> ((Supplier<String>) new Derived()::who).get());
        show("super", () -> new Derived().parent().get());
        show("protected", () -> new Derived().copier().call().getClass());
        show("interface", () -> ((ToIntFunction<List<?>>) List::size).applyAsInt(List.of(1)));
        show("Object's, on an interface", () -> ((Function<List<?>, String>) List::toString).apply(List.of(1)));
        show("interface's static", () -> ((Function<String, List<String>>) List::of).apply("a"));
        show("interface's private", () -> new Defaults() {}.inside().get());
        show("constructor", () -> ((BiFunction<Integer, Integer, Point>) Point::new).apply(1, 2));
        show("array", () -> ((IntFunction<int[]>) int[]::new).apply(3).length);
        show("array's clone", () -> ((UnaryOperator<int[]>) int[]::clone).apply(new int[2]).length);
        show("variable arity", () -> ((BiFunction<String, String, Integer>) Main::count).apply("a", "b"));
        show("caller-sensitive", () -> ((Supplier<MethodHandles.Lookup>) MethodHandles::lookup).get().lookupClass().getNestHost());
        show("bridge", () -> ((Supplier<String>) (Narrow) () -> "narrow").get());
        show("marker", () -> { Runnable marked = (Runnable & Marker) () -> {}; return marked instanceof Marker; });
        show("serializable", () -> {
            var bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject((Supplier<String> & Serializable) () -> "thawed");
            return ((Supplier<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).get();
        });
        show("one instance", () -> constant() == constant());
        show("trace", () -> ((Supplier<Object>) () -> new Throwable().getStackTrace()[1].getClassName()).get());
    }

    static void reflection(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text) {
        Wide wide = (w, x, y, o) -> "" + z + b + c + s + i + j + f + d + text + w + x + y + o;
        show("captures", () -> wide.of(1L << 40, 2, 3.5, null));
        for (Class<?> type : List.of(wide.getClass(), constant().getClass())) {
            show("class", () -> List.of(type.getName().replaceAll("0x\\p{XDigit}+", ""), Modifier.toString(type.getModifiers()),
                    type.isHidden(), type.isSynthetic(), type.isAnonymousClass(), type.getNestHost(), type.getSuperclass(),
                    List.of(type.getInterfaces()), type.getProtectionDomain() == Main.class.getProtectionDomain(),
                    type.getClassLoader() == Main.class.getClassLoader(), String.valueOf(type.getCanonicalName())));
            for (Object[] members : List.<Object[]>of(type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())) {
                show("members", () -> Arrays.toString(members).replace(type.getName(), "L"));
            }
        }
    }

    static void concatenation(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text, Object o) {
        show("each", () -> z + "," + b + "," + c + "," + s + "," + i + "," + j + "," + f + "," + d + "," + text + "," + o);
        show("bare", () -> List.of("" + z, "" + b, "" + c, "" + s, "" + i, "" + j, "" + f, "" + d, "" + text, "" + o));
        show("wide literal", () -> "\u20ac" + i + "\ud83c\udf77" + text + "\u00e9");
        show("tags in the literal", () -> ("\1" + i + "\2" + text + "\0").chars().sum());
        show("a new string", () -> text + "" != text);
        Integer boxed = text == null ? null : i;
        show("boxed", () -> "<" + boxed + (Character) c + (Double) d + ">");
    }

    static final ClassDesc MAIN = ClassDesc.of("Main"), SUPPLIER = ClassDesc.of("java.util.function.IntSupplier");
    static int generated;

    /** Runs a call site that javac would not write. */
    static void site(String name, Consumer<CodeBuilder> body) {
        show(name, () -> MethodHandles.lookup().defineClass(ClassFile.of().build(ClassDesc.of("Site" + generated++), type -> type
                .withMethodBody("run", MethodTypeDesc.of(CD_Object), ClassFile.ACC_STATIC, body.andThen(CodeBuilder::areturn))))
                .getDeclaredMethod("run").invoke(null));
    }

    static void lambda(String name, ClassDesc result, String method, String type) {
        var factory = ofCallsiteBootstrap(ClassDesc.of("java.lang.invoke.LambdaMetafactory"), "metafactory", CD_CallSite,
                CD_MethodType, CD_MethodHandle, CD_MethodType);
        var target = MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, MAIN, method, MethodTypeDesc.ofDescriptor(type));
        MethodTypeDesc toInt = MethodTypeDesc.of(CD_int);
        site(name, code -> code.invokedynamic(DynamicCallSiteDesc.of(factory, "getAsInt", MethodTypeDesc.of(result), toInt, target, toInt))
                .instanceOf(SUPPLIER).invokestatic(CD_String, "valueOf", MethodTypeDesc.of(CD_String, CD_boolean)));
    }

    static void concat(String name, ClassDesc parameter, ConstantDesc... recipe) {
        var factory = ofCallsiteBootstrap(ClassDesc.of("java.lang.invoke.StringConcatFactory"), "makeConcatWithConstants",
                CD_CallSite, CD_String, CD_Object.arrayType());
        site(name, code -> code.aconst_null().invokedynamic(DynamicCallSiteDesc.of(factory, "_", MethodTypeDesc.of(CD_String, parameter), recipe)));
    }

    static int seven() { return 7; }
    static void none() {}
    private static int hidden() { return 0; }

    public static void main(String[] args) {
        references();
        reflection(true, (byte) -1, 'c', (short) -2, 3, 1L << 50, 1.5f, -0.0, "text");
        concatenation(false, Byte.MIN_VALUE, 'x', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, Float.NaN, 1e-300, null, null);
        concatenation(true, (byte) 1, '\u03a9', (short) 2, 0, Long.MAX_VALUE, 1e10f, 0.1, "\u6771", new Object() {
            @Override public String toString() { return null; }
        });
        lambda("sound", SUPPLIER, "seven", "()I");
        lambda("absent target", SUPPLIER, "absent", "()I");
        lambda("private target", SUPPLIER, "hidden", "()I");
        lambda("void target", SUPPLIER, "none", "()V");
        lambda("too few arguments", SUPPLIER, "twice", "(I)I");
        lambda("not an interface", CD_Object, "seven", "()I");
        lambda("absent interface", ClassDesc.of("Absent"), "seven", "()I");
        concat("constants", CD_String, "\2\1\2", "a", 1);
        concat("too many tags", CD_String, "\1\1");
        concat("too few constants", CD_String, "\1\2");
        concat("absent class", ClassDesc.of("Absent"), "\1!");
        concat("absent class of java.lang", ClassDesc.of("java.lang.Absent"), "\1!");
        concat("inaccessible class", ClassDesc.of("java.lang.AbstractStringBuilder"), "\1!");
    }
}
