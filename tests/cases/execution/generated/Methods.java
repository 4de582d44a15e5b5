import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Writes a program of methods that call each other. They keep more values alive than there are registers, throw and
 * catch, and lock and link objects that seldom escape. Once warm, they take new paths and load new subclasses.
 */
final class Methods extends Expressions {
    private final boolean collects = chance(20);
    private int names;
    private Kind result;

    Methods(long seed) {
        super(seed);
    }

    String members() {
        int small = random.nextInt(3), count = small + 1 + random.nextInt(2);
        for (int i = 0; i < count; i++) method("m" + i, i < small ? random.nextInt(2) : 2 + random.nextInt(4), i < small);
        variables.clear();
        line("public void accept(int now) {");
        line("round = now; si = si * 31 + now; sl = sl * 131 + si;");
        for (Method method : List.copyOf(methods.subList(small, count))) {
            line("fuel = %s ? 1500 : 12;", chance(3) ? "now == " + pick("3", "100", "180") : "false");
            line("try { see(%s); } catch (RuntimeException e) { caught(e); }", call(method, 1));
        }
        line("see(sink); see(kept);");
        line("if (now %% 16 == 15) { see(ints); see(longs); see(doubles); see(bytes); see(chars); }");
        line("if (Thread.holdsLock(kept) || sink != null && Thread.holdsLock(sink)) throw new AssertionError();");
        line("}");
        return out.toString();
    }

    private String declare(Kind kind) {
        String name = "v" + names++;
        variables(kind).add(name);
        return kind.type + " " + name;
    }

    private Kind anyKind() {
        return chance(3) ? Kind.INT : chance(4) ? Kind.CELL : pick(KINDS);
    }

    private void local(Kind kind) {
        String value = value(kind, 1);
        line("%s = %s;", declare(kind), value);
    }

    private void method(String name, int statements, boolean isSmall) {
        variables.clear();
        cost = 1;
        List<Kind> parameters = Stream.generate(this::anyKind).limit(random.nextInt(!isSmall && chance(4) ? 16 : 4)).toList();
        result = anyKind();
        StringJoiner list = new StringJoiner(", ");
        parameters.forEach(kind -> list.add(declare(kind)));
        line("static %s%s %s(%s) {", chance(8) ? "synchronized " : "", result.type, name, list);
        if (statements > 0) {
            local(Kind.INT);
            local(Kind.CELL);
        }
        for (int i = isSmall ? 0 : random.nextInt(chance(5) ? 24 : 6); i > 0; i--) local(anyKind());
        for (int i = 0; i < statements; i++) statement(isSmall ? 1 : 3);
        variables.forEach((kind, ofKind) -> ofKind.stream().filter(_ -> !isSmall && !chance(4)).forEach(v -> show(kind, v)));
        line("return %s;", value(result, 2));
        line("}");
        methods.add(new Method(name, result, parameters, cost));
    }

    /** Mostly without letting it escape. */
    private void show(Kind kind, String variable) {
        line("see(%s%s);", variable, chance(8) ? "" : switch (kind) {
            case CELL -> pick(".total()", ".i", ".nextOrSelf().l");
            case PAIR -> ".x() + " + variable + ".y()";
            case TRIPLE -> "[0] * 3 + " + variable + "[1]";
            case BOX -> ".intValue()";
            case SHAPE -> ".area(1)";
            case FUNCTION -> ".applyAsInt(1)";
            default -> "";
        });
    }

    private void block(String opening, int depth) {
        line("%s {", opening);
        for (int i = 1 + random.nextInt(3); i > 0; i--) statement(depth - 1);
        line("}");
    }

    private Kind kindInScope() {
        Kind kind = anyKind();
        return variables(kind).isEmpty() ? Kind.INT : kind;
    }

    private void statement(int depth) {
        cost += repeats;
        Kind kind = kindInScope();
        switch (random.nextInt(depth <= 0 ? 12 : 21)) {
            case 0, 1, 2, 3 -> line("%s = %s;", pick(variables(kind)), value(kind, 3));
            case 4, 5, 6 -> store();
            case 7 -> line("{ %s t = %s; %2$s = %s; %3$s = %s; %4$s = t; }", kind.type, pick(variables(kind)), pick(variables(kind)), pick(variables(kind)));
            case 8 -> line("if (%s && %s) %s;", chance(2) ? rare() : condition(1), condition(1), counters.isEmpty() || chance(4)
                ? pick("throw new Oops()", "return " + value(result, 1)) : pick("break", "continue"));
            case 9, 10 -> line("if %s %s;", rare(), surprise());
            case 11 -> lambda();
            case 12, 13 -> {
                block("if (%s)".formatted(condition(2)), depth);
                if (chance(2)) block("else", depth);
            }
            case 14, 15, 16 -> loop(depth);
            case 17, 18 -> {
                block("try", depth);
                line("catch (%s e%d) {", pick("RuntimeException", "RuntimeException", "ArithmeticException", "NullPointerException",
                    "Oops | IndexOutOfBoundsException", "EmptyStackException"), ++names);
                if (!chance(3)) line("caught(e%d);", names);
                statement(depth - 2);
                line("}");
                if (chance(3)) block("finally", 0);
            }
            case 19 -> block("synchronized (%s)".formatted(chance(5) ? "ints" : value(Kind.CELL, 1)), depth);
            default -> {
                int step = pick(List.of(1, 1, 3, 1000));
                line("switch (%s %% 6 * %d) {", chance(2) ? value(Kind.INT, 1) : "(%s ? round : round & 1)".formatted(rare()), step);
                for (int key = -2; key < 6; key += 1 + random.nextInt(3)) {
                    line("case %d:", key * step);
                    statement(0);
                    if (!chance(4)) line("break;");
                }
                line("}");
            }
        }
    }

    /** What compiled code is likely to have assumed would not happen. */
    private String surprise() {
        String cell = pick(variables(Kind.CELL));
        if (collects && chance(2)) return "if (fuel-- % 12 == 0 && fuel < 24 && round % 16 == 6) System.gc()";
        return choose(() -> "sink = " + pick(variables(kindInScope())), () -> "kept = new Cell(3, %s)".formatted(cell), () -> "sink = " + cell,
            () -> "see(%s)".formatted(pick(variables(kindInScope()))), () -> "see(Thread.holdsLock(%s) ? 1 : 2)".formatted(cell),
            () -> "shape = Maker.of(%d)".formatted(1 + random.nextInt(4)), () -> "square = (Square) Maker.of(1)", () -> "si += Lazy.count++",
            () -> "objects = new Cell[4]", () -> "see(System.identityHashCode(%s) - %1$s.hashCode())".formatted(cell));
    }

    private void lambda() {
        if (variables(Kind.FUNCTION).isEmpty()) {
            store();
            return;
        }
        int id = names++;
        Kind captured = anyKind();
        String start = "{ Cell c%d = %s; %s k%1$d = %s; %s".formatted(id, value(Kind.CELL, 1), captured.type, value(captured, 1), pick(variables(Kind.FUNCTION)));
        Map<Kind, List<String>> outer = variables;
        List<String> outerCounters = counters;
        variables = new EnumMap<>(Kind.class);
        counters = new ArrayList<>();
        variables(Kind.CELL).add("c" + id);
        variables(Kind.INT).add("x" + id + "_");
        // One function that captures another would make a chain that grows with each turn of a loop.
        if (captured != Kind.FUNCTION) variables(captured).add("k" + id);
        line("%s = x%d_ -> %s%s; }", start, id, pick("", "c" + id + ".i += "), value(Kind.INT, 2));
        variables = outer;
        counters = outerCounters;
    }

    private void loop(int depth) {
        String i = "i" + names++, some = "(%s & 3)".formatted(value(Kind.INT, 0));
        boolean isCounted = repeats < 20 && !chance(3), testsLast = !isCounted && chance(3);
        String limit = pick("ints.length", "chars.length", "7", "9999", some);
        String opening = testsLast ? "int %s = 0; do".formatted(i)
            : !isCounted ? "for (int %s = %s; %1$s < %s && fuel-- > 0; %1$s++)".formatted(i, pick("0", "0", "1", "-1"), limit)
            : "for (int %1$s = ".concat(pick("0; %1$s < 5; %1$s++", "0; %1$s < 2; %1$s++", "%2$s; %1$s <= 6; %1$s += 2", "4; %1$s >= %2$s - 1 && %1$s > -2; %1$s--",
                "0; %1$s != 4; %1$s++", "0; %1$s < (round & 7); %1$s++", "Integer.MAX_VALUE - 4; %1$s > 0; %1$s += 2")).formatted(i, some) + ")";
        if (testsLast) line("{");
        int outerRepeats = repeats;
        repeats *= isCounted ? 4 : 2;
        counters.add(i);
        block(opening, depth);
        counters.removeLast();
        repeats = outerRepeats;
        if (testsLast) line("while (++%s < %s && --fuel > 0);\n}", i, limit);
    }

    private void store() {
        line("%s;", choose(() -> "ints[%s] %s %s".formatted(index(15), pick("=", "+=", "^="), value(Kind.INT, 2)),
            () -> "longs[%s] = %s".formatted(index(7), value(Kind.LONG, 2)),
            () -> "doubles[%s] = %s".formatted(index(7), value(Kind.DOUBLE, 2)),
            () -> "%s[%s] += %s".formatted(pick("bytes", "chars"), index(15), value(Kind.INT, 2)),
            () -> "objects[%s] = %s".formatted(index(3), value(chance(3) ? Kind.OBJECT : Kind.CELL, 1)),
            () -> "%s.%s += %s".formatted(value(Kind.CELL, 1), pick("i", "l", "b", "c", "s", "v", "f", "d"), value(Kind.INT, 2)),
            () -> "%s.i = %s".formatted(value(Kind.CELL, 0), value(Kind.INT, 2)),
            () -> "%s.next = %s".formatted(value(Kind.CELL, 0), value(Kind.CELL, 1)),
            () -> "%s[%s] += %s".formatted(value(Kind.TRIPLE, 0), index(1), value(Kind.INT, 2)),
            () -> "%s ^= %s".formatted(pick("si", "sl"), value(Kind.INT, 2)),
            () -> "System.arraycopy(%s, %s, %s, %s, 2)".formatted(pick("ints", value(Kind.TRIPLE, 0)), index(1), pick("ints", value(Kind.TRIPLE, 0)), index(1)),
            () -> "bytes = " + pick("bytes.clone()", "new byte[16 + (" + value(Kind.INT, 1) + " & 255)]")));
    }
}
