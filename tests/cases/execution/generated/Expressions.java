import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Random expressions over the variables in scope. Most of those that can throw do so only after the warm-up. */
abstract class Expressions extends Dice {
    enum Kind {
        INT("int"), LONG("long"), FLOAT("float"), DOUBLE("double"), CELL("Cell"), OBJECT("Object"), SHAPE("Shape"), PAIR("Pair"),
        TRIPLE("int[]"), BOX("Integer"), FUNCTION("IntUnaryOperator");

        final String type;

        Kind(String type) { this.type = type; }

        boolean isNumber() { return compareTo(DOUBLE) <= 0; }
    }

    record Method(String name, Kind result, List<Kind> parameters, int cost) {}

    static final List<Kind> KINDS = List.of(Kind.values()), NUMBERS = KINDS.subList(0, 4);
    private static final int MOST_COST = 150;

    final List<Method> methods = new ArrayList<>();
    Map<Kind, List<String>> variables = new EnumMap<>(Kind.class);
    List<String> counters = new ArrayList<>();
    /** How often the current statement may run in a call, and how many statements a call has been given so far. */
    int repeats = 1, cost;
    private final boolean usesLibrary = chance(8);

    Expressions(long seed) {
        super(seed);
    }

    final List<String> variables(Kind kind) {
        return variables.computeIfAbsent(kind, _ -> new ArrayList<>());
    }

    /** In a loop, it often waits for a later turn as well. */
    final String rare() {
        return counters.isEmpty() || chance(3) ? late() : "(%s && %s == %d)".formatted(late(), pick(counters), random.nextInt(5));
    }

    final String index(int mask) {
        String masked = "(%s & %d)".formatted(counters.isEmpty() || chance(2) ? value(Kind.INT, 1) : pick(counters), mask);
        if (chance(12)) return "%s ? %s : %s".formatted(rare(), pick("-1", "" + (mask + 1), value(Kind.INT, 0)), masked);
        return chance(4) ? "" + random.nextInt(mask + 1) : !counters.isEmpty() && mask > 7 && chance(2) ? pick(counters) : masked;
    }

    final String call(Method method, int depth) {
        cost += repeats * method.cost;
        StringJoiner arguments = new StringJoiner(", ", method.name + "(", ")");
        method.parameters.forEach(kind -> arguments.add(value(kind, depth - 1)));
        return arguments.toString();
    }

    final String condition(int depth) {
        Kind kind = chance(2) ? Kind.INT : pick(NUMBERS);
        return switch (random.nextInt(depth <= 1 ? 10 : 13)) {
            case 0 -> "%s %s %s".formatted(value(Kind.CELL, 1), pick("==", "!="), chance(3) ? "null" : value(chance(2) ? Kind.CELL : Kind.OBJECT, 1));
            case 1 -> value(Kind.OBJECT, 1) + " instanceof " + pick("Cell", "Shape", "int[]", "Object[]", "Square", "Lazy", "Visible");
            case 2 -> value(Kind.CELL, 0) + ".isOdd()";
            case 3, 4 -> pick("", "", "!") + rare();
            case 10 -> "!(%s)".formatted(condition(depth - 1));
            case 11, 12 -> "(%s %s %s)".formatted(condition(depth - 1), pick("&&", "||"), condition(depth - 1));
            default -> "%s %s %s".formatted(value(kind, depth - 1), pick("<", "<=", ">", ">=", "==", "!="), value(kind, depth - 1));
        };
    }

    final String value(Kind kind, int depth) {
        if (depth <= 0 || chance(kind.isNumber() ? 6 : 3)) {
            if (kind == Kind.INT && !counters.isEmpty() && chance(4)) return pick(counters);
            return variables(kind).isEmpty() || chance(kind.isNumber() ? 4 : 12) ? "(" + simple(kind) + ")" : pick(variables(kind));
        }
        if (chance(10)) return "(%s ? %s : %s)".formatted(condition(depth - 1), value(kind, depth - 1), value(kind, depth - 1));
        List<Method> callable = methods.stream().filter(m -> m.result == kind && cost + repeats * m.cost < MOST_COST).toList();
        if (!callable.isEmpty() && chance(4)) return call(pick(callable), depth);
        return "(" + (kind.isNumber() ? number(kind, depth - 1) : reference(kind, depth - 1)) + ")";
    }

    private String simple(Kind kind) {
        return switch (kind) {
            case CELL -> pick("new Cell(round)", "new Cell(si)", "kept");
            case OBJECT -> "(Object) " + pick("square", "ints", "objects", "\"text\"", "null", "sink");
            case SHAPE -> pick("shape", "(Shape) square");
            case PAIR -> "new Pair(round, 0.5)";
            case TRIPLE -> "new int[3]";
            case BOX -> "(Integer) round";
            case FUNCTION -> "(IntUnaryOperator) " + pick("Math::abs", "Integer::bitCount", "shape::area");
            default -> chance(3) ? "(%s) %s".formatted(kind.type, pick("round", "si", "sl")) : constant(kind.type);
        };
    }

    private String reference(Kind kind, int depth) {
        String number = value(Kind.INT, depth);
        if (chance(40)) return "%s ? null : %s".formatted(rare(), value(kind, depth));
        return switch (kind) {
            case CELL -> choose(() -> "new Cell(%s)".formatted(number), () -> "new Cell(%s)".formatted(number),
                () -> "new Cell(%s, %s)".formatted(number, value(kind, depth)), () -> value(kind, depth) + ".nextOrSelf()",
                () -> "(Cell) (%s ? %s : %s)".formatted(rare(), value(Kind.OBJECT, depth), value(kind, depth)));
            case OBJECT -> choose(() -> "(Object) " + value(pick(KINDS.subList(4, KINDS.size())), depth),
                () -> "(Object) " + value(Kind.CELL, depth), () -> "objects[%s]".formatted(index(3)),
                () -> "(Object) new int[%s %% 3][2]".formatted(chance(9) ? number : "round"));
            case SHAPE -> choose(() -> "(Shape) new Square(%s)".formatted(number), () -> "Maker.of(round %% %d)".formatted(2 + random.nextInt(3)),
                () -> "Maker.of(%s ? %d : %s)".formatted(rare(), random.nextInt(6), pick("0", "0", "2", "round & 1")));
            case PAIR -> choose(() -> "new Pair(%s, %s)".formatted(number, value(Kind.DOUBLE, depth)),
                () -> "%s.plus(%s)".formatted(value(kind, 0), value(kind, depth + 1)));
            case TRIPLE -> choose(() -> "new int[] {%s, 1, %s}".formatted(number, value(Kind.INT, depth)), () -> value(kind, depth) + ".clone()",
                () -> "Arrays.copyOf(%s, %s)".formatted(value(kind, depth), pick("3", "5")), () -> "new int[%s ? %s : 3]".formatted(rare(), pick("-1", "0", "9")));
            case BOX -> "(Integer) " + number;
            default -> choose(() -> "(IntUnaryOperator) %s::%s".formatted(value(Kind.SHAPE, depth), pick("area", "twice")),
                () -> "(IntUnaryOperator) %s::locked".formatted(value(Kind.CELL, depth)));
        };
    }

    /** An int that goes through an object or a call. */
    private String indirect(int depth) {
        String a = value(Kind.INT, depth);
        if (usesLibrary && chance(2)) {
            return choose(() -> "(int) Handles.I.getAndAdd(%s, %s)".formatted(value(Kind.CELL, depth), a),
                () -> "(Handles.I.compareAndSet(%s, round, %s) ? 1 : 0)".formatted(value(Kind.CELL, depth), a),
                () -> "Handles.area(%s, %s)".formatted(value(Kind.SHAPE, depth), a), () -> "(\"n\" + %s).hashCode()".formatted(a),
                () -> "new StringBuilder().append(%s).append('x').toString().charAt(1)".formatted(a),
                () -> "List.of(%s, 5).iterator().next().intValue()".formatted(a), () -> "Optional.of(%s).map(x%d -> x%2$d + 1).get().intValue()".formatted(a, out.length()),
                () -> "Objects.hash(%s, %s)".formatted(a, value(Kind.BOX, depth)));
        }
        return choose(() -> "%s.%s(%s)".formatted(value(Kind.SHAPE, depth + 1), pick("area", "twice"), a), () -> "square.area(%s)".formatted(a),
            () -> value(Kind.PAIR, depth + 1) + ".x()", () -> "%s[%s]".formatted(value(Kind.TRIPLE, depth + 1), index(1)),
            () -> value(Kind.BOX, depth + 1) + ".intValue()", () -> "%s.applyAsInt(%s)".formatted(value(Kind.FUNCTION, depth), a),
            () -> "twice(%s, %s)".formatted(value(Kind.FUNCTION, depth), a), () -> "check(%s, %s)".formatted(a, rare()),
            () -> "descend(%s & 3, %s)".formatted(a, value(Kind.CELL, depth)),
            () -> "%s.locked(%s ? 0 : 7)".formatted(value(Kind.CELL, depth), rare()));
    }

    private String number(Kind kind, int depth) {
        String a = value(kind, depth), box = kind == Kind.INT ? "Integer" : "Long", cast = "(" + kind.type + ") ";
        boolean isInteger = kind == Kind.INT || kind == Kind.LONG;
        return switch (random.nextInt(isInteger ? 16 : 9)) {
            case 0, 1, 2 -> "%s %s %s".formatted(a, pick("+", "-", "*"), value(kind, depth));
            case 3 -> "%s %s (%s%s)".formatted(a, pick("/", "%"), value(kind, depth), isInteger && !chance(12) ? " | 1" : "");
            case 4 -> cast + pick("", "", "(byte) ", "(char) ", "(short) ") + value(pick(NUMBERS), depth);
            case 5 -> choose(() -> "-" + a, () -> "Math.abs(%s)".formatted(a), () -> "Math.%s(%s, %s)".formatted(pick("min", "max"), a, value(kind, depth)));
            case 6 -> cast + switch (kind) {
                case INT -> "%s[%s]".formatted(pick("ints", "ints", "bytes", "chars"), index(15));
                case LONG -> chance(4) ? "Math.round(%s)".formatted(value(pick(NUMBERS.subList(2, 4)), depth)) : "longs[%s]".formatted(index(7));
                default -> chance(3) ? value(Kind.PAIR, depth + 1) + ".y()"
                    : "Math.%s(doubles[%s])".formatted(pick("sqrt", "floor", "ceil", "rint", "signum"), index(7));
            };
            case 7, 8 -> cast + value(Kind.CELL, depth) + "." + pick("i", "i", "l", "b", "c", "s", chance(3) ? "v" : "i", "f", "d", "small()");
            case 9 -> "%s %s %s".formatted(a, pick("&", "|", "^"), value(kind, depth));
            case 10 -> "%s %s %s".formatted(a, pick("<<", ">>", ">>>"), value(Kind.INT, depth));
            case 11 -> cast + choose(
                () -> "%s.%s(%s)".formatted(box, pick("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "reverseBytes", "reverse", "signum"), a),
                () -> "%s.%s(%s, %s)".formatted(box, pick("rotateLeft", "rotateRight"), a, value(Kind.INT, depth)),
                () -> "%s.%s(%s, %s | 1)".formatted(box, pick("compare", "compareUnsigned", "divideUnsigned", "remainderUnsigned"), a, value(kind, depth)),
                () -> "Math.%sExact(%s >> 1, %s ? %s : %s)".formatted(pick("add", "subtract", "multiply"), a, rare(), value(kind, depth), pick("1", "2")),
                () -> "Math.%s(%s, %s)".formatted(pick("floorMod", "floorDiv"), a, pick("8", "-3", "10")),
                () -> "Math.%s(%s, sl)".formatted(pick("multiplyHigh", "unsignedMultiplyHigh"), a));
            default -> cast + indirect(depth);
        };
    }
}
