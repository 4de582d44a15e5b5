import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Writes control flow that javac never does: loops with several entries, values on the stack across branches, and handlers
 * anywhere. It is a class of its own, whose `run` the program's source calls.
 */
final class Tangled {
    private static final ClassDesc PARTS = ClassDesc.of("Parts");
    // Locals: the fuel, the ints, a long, and an object.
    private static final int FUEL = 0, INTS = 13, WIDE = INTS + 1, OBJECT = WIDE + 2;

    private final Random random;
    private final CodeBuilder code;

    private Tangled(Random random, CodeBuilder code) {
        this.random = random;
        this.code = code;
    }

    static String members(long seed) {
        return "public void accept(int now) { round = now; see(P%dTangle.run(now == 1 ? 3000 : 25, now)); }\n".formatted(seed);
    }

    static byte[] bytes(long seed) {
        return ClassFile.of().build(ClassDesc.of("P" + seed + "Tangle"), made -> made.withMethodBody("run",
            MethodTypeDesc.of(CD_long, CD_int, CD_int), ClassFile.ACC_STATIC, code -> new Tangled(new Random(seed * 7919), code).write()));
    }

    private int local() {
        return 1 + random.nextInt(INTS);
    }

    /** Each block is entered and left with the same number of ints on the stack. */
    private void write() {
        int carried = random.nextInt(3) / 2 * 2;
        Label[] blocks = new Label[3 + random.nextInt(9)];
        Arrays.setAll(blocks, i -> code.newLabel());
        Label end = code.newLabel();
        for (int i = 2; i <= INTS; i++) {
            code.iload(i - 1).loadConstant(random.nextInt(999)).iadd().istore(i);
        }
        code.lconst_1().lstore(WIDE).iconst_1().invokestatic(PARTS, "box", MethodTypeDesc.of(CD_Object, CD_int)).astore(OBJECT);
        push(carried);
        code.iload(1).loadConstant(blocks.length).irem().tableswitch(0, blocks.length - 1, end,
            IntStream.range(0, blocks.length).mapToObj(i -> SwitchCase.of(i, blocks[i])).toList());
        for (Label block : blocks) {
            code.labelBinding(block).iinc(FUEL, -1).iload(FUEL).iflt(end);
            Label start = code.newBoundLabel();
            for (int i = random.nextInt(4); i >= 0; i--) {
                step(carried);
            }
            Label stop = code.newBoundLabel();
            Label target = blocks[random.nextInt(blocks.length)];
            Label other = blocks[random.nextInt(blocks.length)];
            switch (random.nextInt(4)) {
                case 3 -> code.getstatic(PARTS, "round", CD_int).loadConstant(Runner.WARM_ROUNDS + random.nextInt(99)).if_icmpge(target).goto_(other);
                case 0 -> code.iload(local()).iload(local()).if_icmplt(target).goto_(other);
                case 1 -> code.iload(local()).iconst_2().iand().ifne(target).goto_(other);
                default -> code.iload(local()).iconst_3().iand()
                    .lookupswitch(other, List.of(SwitchCase.of(1, target), SwitchCase.of(2, block)));
            }
            String caught = random.nextInt(30) == 0 ? "java.lang.ArithmeticException" : "java.lang.RuntimeException";
            code.exceptionCatch(start, stop, code.newBoundLabel(), ClassDesc.of(caught)).pop().iinc(local(), 5);
            push(carried);
            code.goto_(blocks[random.nextInt(blocks.length)]);
        }
        code.labelBinding(end).lload(WIDE);
        for (int i = 1; i <= INTS; i++) {
            code.loadConstant(31L).lmul().iload(i).i2l().ladd();
        }
        for (int i = 0; i < carried; i++) {
            code.dup2_x1().pop2().i2l().lxor();
        }
        code.lreturn();
    }

    private void push(int count) {
        for (int i = 0; i < count; i++) {
            code.iload(local());
        }
    }

    private void step(int carried) {
        switch (random.nextInt(carried == 0 ? 7 : 9)) {
            case 0 -> code.iload(local()).iload(local()).iadd().istore(local());
            case 1 -> code.iload(local()).iload(FUEL).ixor().istore(local());
            case 2 -> code.iload(local()).iload(local()).istore(local()).istore(local());
            case 3 -> code.iload(local()).invokestatic(PARTS, "sometimesThrow", MethodTypeDesc.of(CD_int, CD_int)).istore(local());
            case 4 -> code.lload(WIDE).iload(local()).i2l().ladd().loadConstant(3L).lmul().lstore(WIDE);
            case 5 -> code.iload(local()).iload(FUEL).loadConstant(63).iand().idiv().istore(local());
            case 6 -> code.aload(OBJECT).iload(local()).invokestatic(PARTS, "box", MethodTypeDesc.of(CD_Object, CD_int)).astore(OBJECT)
                .invokestatic(PARTS, "unbox", MethodTypeDesc.of(CD_int, CD_Object)).istore(local());
            case 7 -> code.swap();
            default -> code.iload(local()).isub();
        }
    }
}
