import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.function.Supplier;

/**
 * Prints a Main.java of COUNT random programs, from SEED on. They keep more values alive than there are registers,
 * throw and catch, lock, allocate, and load subclasses in the middle of loops that call the methods they override.
 */
public final class Generator {
    private static final String[] TYPES = {"int", "long", "float", "double", "Support.Cell", "Object"};
    private static final int INT = 0, LONG = 1, FLOAT = 2, DOUBLE = 3, CELL = 4, OBJECT = 5;

    private record Method(String name, int result, int[] parameters) {}

    private final Random random;
    private final StringBuilder out = new StringBuilder();
    private final List<Method> methods = new ArrayList<>();
    private final List<List<String>> variables = new ArrayList<>();
    private final List<String> counters = new ArrayList<>();
    private int names;
    private int result;

    private Generator(long seed) {
        random = new Random(seed * 7919);
    }

    public static void main(String[] arguments) {
        long first = Long.parseLong(arguments[0]);
        StringBuilder main = new StringBuilder("public class Main {\npublic static void main(String[] a) {\n");
        for (long seed = first; seed < first + Long.parseLong(arguments[1]); seed++) {
            System.out.println(new Generator(seed).program("P" + seed));
            main.append("P%d.run();\nSystem.out.println(\"%1$d: \" + Support.sum);\nSupport.sum = 0;\n".formatted(seed));
        }
        System.out.println(main + "}\n}");
    }

    private String program(String name) {
        out.append("""
            class %s {
            interface Shape { int area(int x); default int twice(int x) { return area(x) * 2; } }
            static class Base implements Shape { public int area(int x) { return x + 1; } }
            static class Late extends Base { public int area(int x) { return x ^ 85; } }
            static class Other implements Shape { public int area(int x) { return 99 %% x; } }
            static class Lazy { static int count = ++fuel; static int next() { return count++; } }
            static class Maker { static void swap() { base = new Late(); } static void other() { shape = new Other(); } }
            static Base base = new Base();
            static Shape shape = new Base();
            static int fuel, round, si;
            static long sl;
            static final int[] ints = new int[16];
            static long[] longs = new long[8];
            static double[] doubles = new double[8];
            static byte[] bytes = new byte[16];
            static char[] chars = new char[16];
            static Object[] objects = new %s[4];
            """.formatted(name, pick("Object", "Support.Cell")));
        for (int i = 0; i < 7; i++) {
            method("m" + i, i < 3 ? 0 : 3 + random.nextInt(5));
        }
        out.append("static void run() {\nfor (round = 0; round < 260; round++) {\n");
        startScope();
        variables.get(INT).add("si");
        variables.get(LONG).add("sl");
        for (Method method : List.copyOf(methods.subList(3, methods.size()))) {
            out.append("fuel = round % 128 == 100 ? 9000 : 40;\n");
            out.append("try { Support.see(%s); } catch (RuntimeException e) { Support.caught(e); }\n".formatted(call(method, 1)));
        }
        return out.append("si = si * 31 + round; sl = sl * 131 + si;\n}\n}\n}").toString();
    }

    private void startScope() {
        variables.clear();
        for (int type = 0; type < TYPES.length; type++) {
            variables.add(new ArrayList<>());
        }
    }

    private String declare(int type) {
        String name = "v" + names++;
        variables.get(type).add(name);
        return TYPES[type] + " " + name;
    }

    private void method(String name, int statements) {
        startScope();
        int[] parameters = random.ints(random.nextInt(statements == 0 ? 4 : 16), 0, TYPES.length).toArray();
        result = random.nextInt(CELL + 1);
        StringJoiner list = new StringJoiner(", ");
        for (int type : parameters) {
            list.add(declare(type));
        }
        out.append("static %s%s %s(%s) {\n".formatted(chance(8) ? "synchronized " : "", TYPES[result], name, list));
        for (int i = statements == 0 ? 0 : TYPES.length + random.nextInt(20); i > 0; i--) {
            int type = i <= TYPES.length ? i - 1 : chance(2) ? INT : random.nextInt(TYPES.length);
            String value = value(type, 1);
            out.append(declare(type)).append(" = ").append(value).append(";\n");
        }
        for (int i = 0; i < statements; i++) {
            statement(3);
        }
        for (List<String> ofType : variables) {
            ofType.stream().filter(v -> statements != 0 && !chance(4)).forEach(v -> out.append("Support.see(" + v + ");\n"));
        }
        out.append("return ").append(value(result, 2)).append(";\n}\n");
        methods.add(new Method(name, result, parameters));
    }

    private void block(int depth) {
        out.append("{\n");
        for (int i = 1 + random.nextInt(3); i > 0; i--) {
            statement(depth - 1);
        }
        out.append("}\n");
    }

    private void statement(int depth) {
        switch (random.nextInt(depth <= 0 ? 9 : 17)) {
            case 0, 1, 2, 3 -> {
                int type = chance(2) ? INT : random.nextInt(TYPES.length);
                out.append("%s = %s;\n".formatted(pick(variables.get(type)), value(type, 3)));
            }
            case 4, 5 -> store();
            case 6 -> {
                List<String> ints = variables.get(INT);
                out.append("{ int t = %s; %1$s = %s; %2$s = %s; %3$s = t; }\n".formatted(pick(ints), pick(ints), pick(ints)));
            }
            case 7 -> out.append("if (%s && %s) %s;\n".formatted(condition(1), condition(1), counters.isEmpty() || chance(4)
                ? pick("throw new Support.Oops()", "return " + value(result, 1)) : pick("break", "continue")));
            case 8 -> out.append("if (round == %d && fuel < %d) %s;\n".formatted(pick(List.of(228, 240, 250)),
                pick(List.of(30, 3000)), pick("Maker.swap()", "Maker.other()", "si += Lazy.next()", "System.gc()")));
            case 9, 10 -> {
                out.append("if (%s) ".formatted(condition(2)));
                block(depth);
                if (chance(2)) {
                    out.append("else ");
                    block(depth);
                }
            }
            case 11, 12 -> loop(depth);
            case 13, 14 -> {
                out.append("try ");
                block(depth);
                String caught = pick("RuntimeException", "RuntimeException", "ArithmeticException", "NullPointerException",
                    "Support.Oops | IndexOutOfBoundsException", "java.util.EmptyStackException");
                out.append("catch (%s e%d) { Support.caught(e%2$d);\n".formatted(caught, names++));
                block(depth - 1);
                out.append("}\n");
                if (chance(3)) {
                    out.append("finally ");
                    block(0);
                }
            }
            case 15 -> {
                out.append("synchronized (%s) ".formatted(chance(2) ? "ints" : value(CELL, 1)));
                block(depth);
            }
            default -> {
                int step = pick(List.of(1, 1, 3, 1000));
                out.append("switch (%s %% 12 * %d) {\n".formatted(value(INT, 1), step));
                for (int key = -3; key < 9; key += 1 + random.nextInt(3)) {
                    out.append("case %d: ".formatted(key * step));
                    statement(0);
                    out.append(chance(4) ? "" : "break;\n");
                }
                out.append("default:\n}\n");
            }
        }
    }

    private void loop(int depth) {
        String counter = "i" + names++;
        String limit = pick("ints.length", "chars.length", "7", "9999", "(" + value(INT, 0) + " & 31)");
        boolean testsLast = chance(4);
        out.append((testsLast ? "{ int %s = 0; do " : "for (int %s = %s; %1$s < %s && fuel-- > 0; %1$s++) ")
            .formatted(counter, pick("0", "0", "1", "-1"), limit));
        counters.add(counter);
        block(depth);
        counters.removeLast();
        out.append(testsLast ? "while (++%s < %s && --fuel > 0); }\n".formatted(counter, limit) : "");
    }

    private void store() {
        out.append(choose(() -> "ints[%s] %s %s".formatted(index(15), pick("=", "+=", "^="), value(INT, 2)),
            () -> "longs[%s] = %s".formatted(index(7), value(LONG, 2)),
            () -> "doubles[%s] = %s".formatted(index(7), value(DOUBLE, 2)),
            () -> "%s[%s] += %s".formatted(pick("bytes", "chars"), index(15), value(INT, 2)),
            () -> "objects[%s] = %s".formatted(index(3), value(chance(6) ? OBJECT : CELL, 1)),
            () -> "%s.%s += %s".formatted(value(CELL, 1), pick("i", "l", "b", "c", "s", "v", "f", "d"), value(INT, 2)),
            () -> "%s.next = %s".formatted(value(CELL, 1), value(CELL, 1)),
            () -> "%s ^= %s".formatted(pick("si", "sl"), value(INT, 2)),
            () -> "System.arraycopy(ints, %s, ints, %s, 3)".formatted(index(7), index(7)),
            () -> "bytes = " + pick("bytes.clone()", "new byte[16 + (" + value(INT, 1) + " & 1023)]"))).append(";\n");
    }

    private String index(int mask) {
        return !counters.isEmpty() && chance(3) ? pick(counters) : "%s & %d".formatted(value(INT, 1), chance(25) ? -5 : mask);
    }

    private String call(Method method, int depth) {
        StringJoiner arguments = new StringJoiner(", ", method.name + "(", ")");
        for (int type : method.parameters) {
            arguments.add(value(type, depth - 1));
        }
        return arguments.toString();
    }

    private String condition(int depth) {
        int type = chance(2) ? INT : random.nextInt(CELL);
        return switch (random.nextInt(depth <= 1 ? 8 : 11)) {
            case 0 -> "%s %s %s".formatted(value(CELL, 1), pick("==", "!="), chance(2) ? "null" : value(OBJECT, 1));
            case 1 -> value(OBJECT, 1) + " instanceof " + pick("Support.Cell", "Shape", "int[]", "Object[]", "Late", "Lazy");
            case 2 -> value(CELL, 0) + ".isOdd()";
            case 8 -> "!(%s)".formatted(condition(depth - 1));
            case 9, 10 -> "(%s %s %s)".formatted(condition(depth - 1), pick("&&", "||"), condition(depth - 1));
            default -> "%s %s %s".formatted(value(type, depth - 1), pick("<", "<=", ">", ">=", "==", "!="), value(type, depth - 1));
        };
    }

    private String constant(int type) {
        return switch (type) {
            case INT -> pick("0", "1", "-1", "2", "7", "31", "32", "255", "-128", "65536", "Integer.MIN_VALUE", "Integer.MAX_VALUE", "" + random.nextInt());
            case LONG -> pick("0L", "1L", "-1L", "10L", "64L", "0xFFFFFFFFL", "1L << 40", "Long.MIN_VALUE", "Long.MAX_VALUE", random.nextLong() + "L");
            case FLOAT -> pick("0f", "-0f", "1.5f", "-3e9f", "Float.NaN", "1e30f");
            case DOUBLE -> pick("0d", "-0d", "2.5", "-1e19", "Double.NaN", "1 / 0d", "0.1");
            case CELL -> "new Support.Cell(round)";
            default -> pick("(Object) base", "(Object) ints", "(Object) objects", "(Object) \"text\"", "(Object) null");
        };
    }

    private String value(int type, int depth) {
        if (depth <= 0 || chance(6)) {
            if (type == INT && !counters.isEmpty() && chance(4)) {
                return pick(counters);
            }
            return variables.get(type).isEmpty() || (chance(4) && type != CELL) ? "(" + constant(type) + ")" : pick(variables.get(type));
        }
        if (chance(10)) {
            return "(%s ? %s : %s)".formatted(condition(depth - 1), value(type, depth - 1), value(type, depth - 1));
        }
        List<Method> callable = methods.stream().filter(method -> method.result == type).toList();
        if (!callable.isEmpty() && chance(8)) {
            return call(pick(callable), depth);
        }
        return "(" + (type < CELL ? number(type, depth - 1) : reference(type, depth - 1)) + ")";
    }

    private String reference(int type, int depth) {
        if (type == OBJECT) {
            return choose(() -> "(Object) " + value(CELL, depth), () -> "objects[%s]".formatted(index(3)),
                () -> "(Object) new int[%s %% 3][2]".formatted(chance(9) ? value(INT, depth) : "round"));
        }
        return chance(8) ? choose(() -> value(CELL, depth) + ".next", () -> "(Support.Cell) " + value(OBJECT, depth))
            : "new Support.Cell(%s)".formatted(value(INT, depth));
    }

    private String number(int type, int depth) {
        String a = value(type, depth);
        String box = type == INT ? "Integer" : "Long";
        boolean isInteger = type <= LONG;
        return switch (random.nextInt(isInteger ? 12 : 8)) {
            case 0, 1, 2 -> "%s %s %s".formatted(a, pick("+", "-", "*"), value(type, depth));
            case 3 -> "%s %s (%s%s)".formatted(a, pick("/", "%"), value(type, depth), isInteger && !chance(8) ? " | 1" : "");
            case 4 -> "(%s) %s%s".formatted(TYPES[type], pick("", "", "(byte) ", "(char) ", "(short) "), value(random.nextInt(CELL), depth));
            case 5 -> choose(() -> "-" + a, () -> "Math.abs(%s)".formatted(a),
                () -> "Math.%s(%s, %s)".formatted(pick("min", "max"), a, value(type, depth)));
            case 6 -> switch (type) {
                case INT -> "%s[%s] + 0".formatted(pick("ints", "ints", "bytes", "chars"), index(15));
                case LONG -> "longs[%s]".formatted(index(7));
                default -> "(%s) Math.%s(doubles[%s])".formatted(TYPES[type], pick("sqrt", "floor", "ceil", "rint"), index(7));
            };
            case 7 -> "(%s) %s.%s".formatted(TYPES[type], value(CELL, depth), pick("i", "l", "b", "c", "s", "v", "f", "d", "small()", "locked(round + 1)"));
            case 8 -> "%s %s %s".formatted(a, pick("&", "|", "^"), value(type, depth));
            case 9 -> "%s %s %s".formatted(a, pick("<<", ">>", ">>>"), value(INT, depth));
            case 10 -> "(%s) ".formatted(TYPES[type]) + choose(
                () -> "%s.%s(%s)".formatted(box, pick("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "reverseBytes"), a),
                () -> "%s.%s(%s, %s)".formatted(box, pick("rotateLeft", "rotateRight"), a, value(INT, depth)),
                () -> "Math.%s(%s, sl)".formatted(pick("multiplyHigh", "unsignedMultiplyHigh"), a));
            default -> "(%s) %s((int) %s)".formatted(TYPES[type], pick("base.area", "shape.area", "shape.twice"), a);
        };
    }

    private boolean chance(int oneIn) {
        return random.nextInt(oneIn) == 0;
    }

    private String pick(String... choices) {
        return pick(List.of(choices));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @SafeVarargs
    private String choose(Supplier<String>... choices) {
        return choices[random.nextInt(choices.length)].get();
    }
}
