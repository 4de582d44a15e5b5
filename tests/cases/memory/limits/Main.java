import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;

public class Main {
    /** Large in metadata, and in code once it is compiled. */
    static byte[] bulky() {
        MethodTypeDesc type = MethodTypeDesc.of(ConstantDescs.CD_int, ConstantDescs.CD_int);
        return ClassFile.of().build(ClassDesc.of("Bulky"), c -> {
            c.withInterfaceSymbols(ClassDesc.of(IntUnaryOperator.class.getName()));
            c.withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC,
                    code -> code.aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_());
            c.withMethodBody("applyAsInt", type, ClassFile.ACC_PUBLIC, code -> {
                for (int i = 0; i < 400; i++) code.iload(1).sipush(2 * i + 3).imul().iload(1).iconst_5().iushr().ixor().istore(1);
                code.iload(1).ireturn();
            });
            c.withMethodBody("unused", type, ClassFile.ACC_PUBLIC, code -> {
                for (int i = 0; i < 60_000; i++) code.nop();
                code.iload(1).ireturn();
            });
        });
    }

    static IntUnaryOperator load(byte[] bytes) throws ReflectiveOperationException {
        Class<?> c = new ClassLoader() { final Class<?> made = defineClass(null, bytes, 0, bytes.length); }.made;
        return (IntUnaryOperator) c.getConstructor().newInstance();
    }

    static int run(byte[] bytes, int loaders) throws ReflectiveOperationException {
        int value = 1;
        for (int i = 0; i < loaders; i++) {
            IntUnaryOperator operator = load(bytes);
            for (int call = 0; call < 250; call++) value = operator.applyAsInt(value + i);
        }
        return value;
    }

    static void metadata() throws ReflectiveOperationException {
        byte[] bytes = bulky();
        System.out.println("twice the limit, one class at a time: " + run(bytes, 800));
        List<Object> kept = new ArrayList<>();
        try {
            while (kept.size() < 2000) kept.add(load(bytes));
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println(e);
        }
        System.out.println("afterwards: " + run(bytes, 10));
    }

    /** Each element takes 1 KB. */
    static void crowded() {
        byte[][] live = new byte[56 * 1024][];
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < live.length; i++) live[i] = new byte[1008];
        for (int i = 0; i < 100_000; i++) (live[random.nextInt(live.length)] = new byte[1008])[0] = 1;
        int replaced = 0;
        for (byte[] each : live) replaced += each[0];
        System.out.println("replaced in a heap that is nearly full: " + replaced);
        Object[] leak = null;
        try {
            for (int i = 0; ; i++) {
                leak = new Object[] {leak, new byte[200]};
                live[random.nextInt(live.length)] = new byte[1008];
            }
        } catch (OutOfMemoryError e) {
            leak = live = null;
            System.out.println("a slow leak ends in " + e.getClass().getName());
        }
        System.out.println("afterwards: " + new byte[32 << 20].length);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        if (args[0].equals("metadata")) metadata(); else crowded();
    }
}
