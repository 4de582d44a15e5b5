import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * A probe is named after the compiler's question whose answer changes under it. The processor and the VM's own classes
 * and offsets cannot change here, and the profile proves nothing.
 */
public class Main {
    static final boolean SECOND = Boolean.getBoolean("second");

    static class Shape { int corners() { return 0; } }
    static class Square extends Shape { @Override int corners() { return 4; } }
    interface Sound { int pitch(); }
    static class Low implements Sound { public int pitch() { return 1; } }
    static class High implements Sound { public int pitch() { return 2; } }
    static class Eager { static { initialized++; } static int count() { return initialized; } }
    static class Failing { static { if (SECOND) throw new IllegalStateException(); } static int value() { return 1; } }
    record Pair(int number, Object object) {}

    static int initialized;
    static int one() { return 1; }
    static int two() { return 2; }

    static final int NUMBER = SECOND ? 2 : 1;
    static final Object NOTHING = SECOND ? "something" : null, SOMETHING = SECOND ? null : "something";
    static final Object LEFT = new Object(), RIGHT = SECOND ? new Object() : LEFT;
    static final CharSequence TEXT = SECOND ? new StringBuilder("two") : "1";
    static final Class<?> TYPE = SECOND ? Integer.class : String.class;
    static final int[] ARRAY = new int[SECOND ? 2 : 8];
    static final List<Object> LIST = SECOND ? List.of(0, "two", 0) : List.of(0, 1, 0);
    static final Pair PAIR = SECOND ? new Pair(2, "two") : new Pair(1, 1);
    static final MethodHandle DIRECT = find(SECOND ? "two" : "one");
    static final MethodHandle SHAPED = SECOND ? MethodHandles.constant(int.class, 2) : find("one");
    static final MethodHandle SITE = new MutableCallSite(DIRECT).dynamicInvoker();
    static final Parent CHILD = new Child();

    static MethodHandle find(String name) {
        try {
            return MethodHandles.lookup().findStatic(Main.class, name, MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static CallSite site(MethodHandles.Lookup lookup, String name, MethodType type) { return new ConstantCallSite(DIRECT); }
    static int number(MethodHandles.Lookup lookup, String name, Class<?> type) { return NUMBER; }
    static Object text(MethodHandles.Lookup lookup, String name, Class<?> type) { return TEXT; }

    /** A class whose bytes are the same in every run, and whose call site and constants are not. */
    static Check.Body dynamic(String name, java.util.function.Consumer<java.lang.classfile.CodeBuilder> value) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), type -> type
                .withInterfaceSymbols(ClassDesc.of("Check$Body"))
                .withMethodBody(INIT_NAME, MTD_void, 0, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("run", MethodTypeDesc.of(CD_Object), ClassFile.ACC_PUBLIC, code -> {
                    value.accept(code);
                    code.invokestatic(CD_String, "valueOf", MethodTypeDesc.of(CD_String, CD_int)).areturn();
                }));
        return (Check.Body) MethodHandles.lookup().defineClass(bytes).getDeclaredConstructor().newInstance();
    }

    /** Repeats a probe until it is compiled, and prints each change in its outcome. */
    static void probe(String name, Check.Body body) {
        String last = null;
        for (int round = 0; round < 500; round++) {
            String now;
            try {
                now = String.valueOf(body.run());
            } catch (Throwable thrown) {
                now = thrown.getClass().getSimpleName();
            }
            if (!now.equals(last)) System.out.println(name + ": " + (last = now));
        }
    }

    static void classes() throws Exception {
        Object deep = new Deep(), stray = new Stray();
        Moved moved = new Moved();
        Instance instance = new Instance();
        Table[] tables = {new Table(), new TableUser()};
        Slots[] slots = {new SlotsA(), new SlotsB()};
        probe("Subject", () -> Subject.value(0));
        probe("AboutClass, size", () -> new Sized().first + new int[] {1, 2}[1]);
        probe("AboutClass, depth", () -> deep instanceof Deep);
        probe("AboutClass, abstract", () -> new Concrete() != null);
        probe("ArrayOf", () -> new Element[1].getClass().getComponentType().isInterface());
        probe("IsSubtype", () -> (Object) new Stray() instanceof Root ? "root" : stray instanceof Stray);
        probe("DeclaredClass", () -> Declared.field.getClass());
        probe("Mirror", () -> Stray.class.getSuperclass());
        probe("AboutMethod", () -> Locked.holdsLock());
        probe("Selected", () -> CHILD.value());
        probe("ClassAt", () -> Vanishing.class);
        probe("FieldAt, offset", () -> moved.value);
        probe("FieldAt, static", () -> instance.value);
        probe("CallAt, virtual", () -> tables[0].value() * 10 + tables[1].value());
        probe("CallAt, interface", () -> slots[0].value() * 10 + slots[1].value());
        probe("CallSiteAt, method reference", () -> ((IntSupplier) Referred::value).getAsInt());
        probe("FieldAt, in an inlined class whose constants are gone", () -> Pool.sum());
        probe("HasNoFinalizers", () -> new Mortal() != null);
        System.gc();
        // The last few may still be on the stack.
        System.out.println("finalized: " + (Mortal.isFinalizable() && Mortal.FINALIZED.tryAcquire(490, 60, TimeUnit.SECONDS)));
    }

    static void values() throws Exception {
        if (!SECOND) initialized += 10 * Eager.count();
        probe("IsInitialized", () -> Eager.count());
        probe("IsInitialized, failed", () -> Failing.value());
        probe("FieldValue, boolean", () -> SECOND ? "yes" : "no");
        probe("FieldValue, int", () -> NUMBER * 7);
        probe("FieldValue, null", () -> NOTHING == null);
        probe("FieldValue, not null", () -> SOMETHING == null);
        probe("FieldValue, identity", () -> LEFT == RIGHT);
        probe("FieldValue, record", () -> PAIR.number() + (PAIR.object() instanceof String ? 10 : 0));
        probe("ClassOf", () -> TEXT.length());
        probe("Mirrored", () -> TYPE.isInstance("text"));
        probe("LengthOf", () -> ARRAY[5] + ARRAY.length);
        probe("ElementValue", () -> LIST.get(1) instanceof String);
        probe("MemberTarget", () -> (int) DIRECT.invokeExact());
        probe("HandleTarget", () -> (int) SHAPED.invokeExact());
        probe("CallSiteTarget", () -> (int) SITE.invokeExact());
        ClassDesc main = ClassDesc.of("Main");
        probe("CallSiteAt", dynamic("Site", code -> code.invokedynamic(
                DynamicCallSiteDesc.of(ofCallsiteBootstrap(main, "site", CD_CallSite), MethodTypeDesc.of(CD_int)))));
        probe("ConstantAt, int", dynamic("Number", code -> code.ldc(
                DynamicConstantDesc.of(ofConstantBootstrap(main, "number", CD_int)))));
        probe("ConstantAt, object", dynamic("Text", code -> code.ldc(
                DynamicConstantDesc.of(ofConstantBootstrap(main, "text", CD_Object))).instanceOf(CD_String)));
    }

    /** By name, so that verifying this class does not load it. */
    static Object make(String name) throws Exception { return Class.forName(name).getDeclaredConstructor().newInstance(); }

    public static void main(String[] args) throws Exception {
        classes();
        values();
        Shape shape = (Shape) make(SECOND ? "Main$Square" : "Main$Shape");
        probe("OnlyTarget", () -> shape.corners());
        make("Main$Low");
        Sound sound = (Sound) make(SECOND ? "Main$High" : "Main$Low");
        probe("OnlyImplementor", () -> sound.pitch());
    }
}
