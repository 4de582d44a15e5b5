import java.util.ArrayList;
import java.util.List;

/**
 * Writes a program of counted loops over primitive arrays, many of a shape that can be vectorized. Once warm, it gives
 * them arrays that are one and the same, null or short, and bounds that are empty, out of range or about to overflow.
 */
final class Loops extends Dice {
    private static final List<String> TYPES = List.of("int", "int", "int", "long", "float", "double", "byte", "short", "char", "boolean");
    private static final List<String> ARRAYS = List.of("a", "b", "c");
    private static final int MARGIN = 9;

    private final int length = 2 * MARGIN + pick(List.of(5, 21, 40, 40, 67, 67, 135, 270));
    private final List<String> types = new ArrayList<>();
    /** Whether the body keeps to what vector instructions can do. */
    private boolean isPlain;
    private String position;
    private boolean allowsOffsets;

    Loops(long seed) {
        super(seed);
    }

    String members() {
        String usual = pick(TYPES);
        for (String array : ARRAYS) {
            String type = chance(5) ? pick(TYPES) : usual;
            types.add(type);
            line("static final %s[] %s0 = new %1$s[%d];", type, array, length);
            line("static { for (int i = 0; i < %d; i++) %s0[i] = %ssample(%d, i)%s; }", length, array,
                type.equals("boolean") ? "" : "(" + type + ") " + (isFloating(type) ? "" : "(long) "), random.nextInt(9999), type.equals("boolean") ? " > 0" : "");
        }
        line("static void loops(%s[] a, %s[] b, %s[] c, int from, int to, int k, int base) {", types.toArray());
        line("int intSum = k, last = 0; long longSum = from; float floatSum = 0; double doubleSum = 1;");
        for (int i = chance(3) ? 2 : 1; i > 0; i--) guardedLoop();
        line("see(intSum); see(last); see(longSum); see(floatSum); see(doubleSum);");
        line("}");
        line("public void accept(int now) {");
        line("round = now;");
        for (int i = 0; i < ARRAYS.size(); i++) line("%s[] %s = %2$s0.clone();", types.get(i), ARRAYS.get(i));
        line("int from = %s, to = %s, k = %s, base = %s;", pick("" + MARGIN, MARGIN + " + now % 5"), length - MARGIN + pick("", " - now % 7", " - now % 23"),
            pick("0", "1", "-1", "now % 9 - 4", "8"), pick("0", "1000", "-7", "Integer.MAX_VALUE - " + length, "Integer.MIN_VALUE"));
        for (int i = random.nextInt(5); i > 0; i--) line("if %s %s;", late(), surprise());
        line("try { loops(a, b, c, from, to, k, base); } catch (RuntimeException e) { caught(e); }");
        line("see(a); see(b);");
        line("}");
        return out.toString();
    }

    private String surprise() {
        int one = random.nextInt(ARRAYS.size()), other = (one + 1) % ARRAYS.size();
        if (types.get(one).equals(types.get(other)) && chance(2)) return ARRAYS.get(one) + " = " + ARRAYS.get(other);
        return pick(ARRAYS.get(one) + " = null", "%s = Arrays.copyOf(%1$s0, %d)".formatted(ARRAYS.get(one), random.nextInt(length)),
            "from = " + pick("0", "-1", "to", "to - 1", "to + 1", "Integer.MIN_VALUE", "Integer.MAX_VALUE"),
            "to = " + pick("0", "-1", "from + 1", "" + length, "" + (length + 1), "Integer.MIN_VALUE", "Integer.MAX_VALUE"),
            "k = " + pick("now % 19 - 9", "now % 19 - 9", "-20", "20", "Integer.MIN_VALUE", "Integer.MAX_VALUE"),
            "base = Integer.MAX_VALUE - to" + pick("", " + 1", " - 1", " + 5"));
    }

    private void guardedLoop() {
        boolean catches = chance(4), repeats = chance(6);
        if (catches) line("try {");
        if (repeats) line("for (int j = 0; j < 2; j++, k++) {");
        loop();
        if (repeats) line("}");
        if (catches) line("}\ncatch (RuntimeException e) { caught(e); }");
    }

    /** Each turn indexes an array by the counter, so even a loop that would never end soon throws. */
    private void loop() {
        isPlain = !chance(3);
        int stride = isPlain && !chance(6) ? 1 : pick(List.of(1, 1, 2, 3, 4, 7));
        String type = chance(10) ? "long" : "int";
        boolean isShifted = chance(5), goesDown = chance(isPlain ? 8 : 3);
        String low = isShifted ? "base + from" : pick("from", "from", "" + MARGIN);
        String high = isShifted ? "base + to" : pick("to", "to", "a.length - " + MARGIN, "" + (length - MARGIN));
        position = isShifted ? "(int) (i - base)" : type.equals("int") ? "i" : "(int) i";
        allowsOffsets = isShifted || type.equals("long") || !chance(6);
        if (!allowsOffsets) {
            line("for (int i = 0; i < %s.length; i++) {", pick(ARRAYS));
        } else {
            String test = stride == 1 && chance(8) ? "!=" : (goesDown ? ">" : "<") + pick("", "", "", "=");
            line("for (%s i = %s; i %s %s; i %s= %d) {", type, goesDown ? high : low, test, goesDown ? low : high, goesDown ? "-" : "+", stride);
        }
        statement(true);
        for (int i = random.nextInt(3); i > 0; i--) statement(false);
        line("}");
    }

    private String element(int array) {
        if (!allowsOffsets) return ARRAYS.get(array) + "[i]";
        String index = switch (random.nextInt(isPlain ? 8 : 11)) {
            case 0 -> position + " + k";
            case 1 -> position + pick(" + 1", " - 1", " + 2", " - 3", " + 8", " - 8", " - k");
            case 8 -> length - 1 + " - " + position;
            case 9 -> pick("%s + %1$s - " + MARGIN + " >> 1", "%s / 2 * 2", "%s * 2 - %1$s").formatted(position);
            default -> position;
        };
        return "%s[%s]".formatted(ARRAYS.get(array), index);
    }

    private void statement(boolean alwaysIndexes) {
        int target = random.nextInt(2);
        String type = types.get(target), sum = widened(chance(4) ? pick(TYPES) : type);
        switch (random.nextInt(isPlain || alwaysIndexes ? 6 : 11)) {
            case 0, 1 -> line("%s = %s;", element(target), narrowed(type, value(widened(type), 2)));
            case 2 -> line("%s %s= %s;", element(target), type.equals("boolean") ? pick("^", "|", "&") : operator(widened(type)),
                type.equals("boolean") ? narrowed(type, value("int", 1)) : value(widened(type), 1));
            case 3 -> line("%sSum += %s;", sum, load(sum));
            case 4 -> line("%sSum %s= %s %s %s;", sum, chance(2) ? "+" : operator(sum), load(sum), operator(sum), value(sum, 1));
            case 5 -> line(pick("%sSum = Math.min(%1$sSum, %s);", "%sSum = Math.max(%1$sSum, %s);", "%sSum = %1$sSum * 31 + %s;"), sum, load(sum));
            case 6 -> line("if (%s) %s = %s;", condition(), element(target), narrowed(type, value(widened(type), 1)));
            case 7 -> line("if (%s && %s) %s;", condition(), pick(late(), "k > 2", "(i & 7) == 7"), pick("break", "continue", "return", "throw new Oops()"));
            case 8 -> line("last = %s;", pick("(int) i", "last + 3", value("int", 1)));
            case 9 -> line("%s[%s] = %s;", ARRAYS.get(target), pick("from + 3", "k + 4", "last & 15"), narrowed(type, value(widened(type), 1)));
            default -> line("%s;", pick("kept.i += (int) i", "si ^= last++", "intSum += shape.area(last)", "if (%s && i == from + 9) to -= 3".formatted(late())));
        }
    }

    private static boolean isFloating(String type) {
        return type.equals("float") || type.equals("double");
    }

    private static String widened(String type) {
        return isFloating(type) || type.equals("long") ? type : "int";
    }

    private static String narrowed(String type, String value) {
        return type.equals("boolean") ? value + " > 0" : "(%s) %s".formatted(type, value);
    }

    private String operator(String type) {
        return isFloating(type) ? pick("+", "-", "*", "/") : pick("+", "+", "-", "*", "&", "|", "^");
    }

    private String condition() {
        String type = widened(pick(types));
        return "%s %s %s".formatted(load(type), pick("<", ">=", ">", "==", "!="), value(type, 0));
    }

    private String load(String type) {
        int array = random.nextInt(ARRAYS.size());
        return "((%s) %s)".formatted(type, types.get(array).equals("boolean") ? "(" + element(array) + " ? 1 : 0)" : element(array));
    }

    private String value(String type, int depth) {
        if (depth <= 0 || chance(5)) {
            return !chance(3) ? load(type) : chance(2) ? constant(type)
                : "((%s) %s)".formatted(type, pick("k", "k", "round", "i", isPlain ? "to" : type + "Sum", isPlain ? "base" : "kept.i"));
        }
        String a = value(type, depth - 1), b = value(type, depth - 1), box = type.equals("int") ? "Integer" : "Long";
        return "(" + switch (random.nextInt(isPlain ? 8 : 10)) {
            case 0 -> pick("-%s", "Math.abs(%s)", "Math.min(%s, %s)", "Math.max(%s, %s)").formatted(a, b);
            case 1, 2 -> isFloating(type) ? "(%s) Math.%s".formatted(type, pick("sqrt(%s)", "floor(%s)", "fma(%s, %s, %1$s)").formatted(a, b))
                : "%s %s %s".formatted(a, pick("<<", ">>", ">>>"), pick("1", "3", "7", "8", "9", "16", "31", "33", "k"));
            case 3 -> "(%s) (%s) %s".formatted(type, pick("byte", "char", "short", "int", "long", "float", "double"), a);
            case 8 -> "%s ? %s : %s".formatted(condition(), a, b);
            case 9 -> isFloating(type) ? a + " % " + b : "(%s) ".formatted(type) + pick("(%s / 7)", "(%s %% 8)", "(%s / (%s | 1))", "(%s & 255)", "(~%s)",
                box + ".bitCount(%s)", box + ".rotateLeft(%s, 5)", box + ".reverseBytes(%s)").formatted(a, b);
            default -> "%s %s %s".formatted(a, operator(type), b);
        } + ")";
    }
}
