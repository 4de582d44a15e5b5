import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Shrinks a program for as long as it still shows a fault, within a time limit: blocks and lines first, then what is in parentheses. */
final class Reducer {
    private final Predicate<String> showsFault;
    private final long deadline = System.currentTimeMillis() + 45_000;
    private String source;

    Reducer(String source, Predicate<String> showsFault) {
        this.source = source;
        this.showsFault = showsFault;
    }

    String reduce() {
        for (int length = Integer.MAX_VALUE; source.length() < length; ) {
            length = source.length();
            removeLines();
            if (source.length() == length) replaceParts();
        }
        return source;
    }

    private boolean keeps(String smaller) {
        boolean keeps = System.currentTimeMillis() < deadline && showsFault.test(smaller);
        if (keeps) source = smaller;
        return keeps;
    }

    private boolean keepsWithout(List<String> lines, int first, int last, boolean keepsInside) {
        List<String> rest = new ArrayList<>(lines.subList(0, first));
        if (keepsInside) rest.addAll(lines.subList(first + 1, last));
        rest.addAll(lines.subList(last + 1, lines.size()));
        return keeps(String.join("\n", rest) + "\n");
    }

    private void removeLines() {
        // The first two lines are the imports and the head of the class.
        for (int first = 2; first < source.lines().count(); first++) {
            List<String> lines = source.lines().toList();
            if (lines.get(first).equals("}")) continue;
            int last = first;
            for (int depth = lines.get(first).endsWith("{") ? 1 : 0; depth > 0; ) {
                String line = lines.get(++last);
                depth += line.endsWith("{") ? 1 : line.equals("}") ? -1 : 0;
            }
            if (keepsWithout(lines, first, last, false) || last > first && keepsWithout(lines, first, last, true)) first--;
        }
    }

    private void replaceParts() {
        for (int start = source.indexOf('('); start >= 0; start = source.indexOf('(', start + 1)) {
            // Without its test, a loop would only waste time.
            if (source.startsWith("for ", start - 4) || source.startsWith("while ", start - 6)) continue;
            int end = start;
            for (int depth = 1; depth > 0; ) depth += switch (source.charAt(++end)) { case '(' -> 1; case ')' -> -1; default -> 0; };
            for (String simple : List.of("1", "kept", "false")) {
                if (end - start > 8 && keeps(source.substring(0, start + 1) + simple + source.substring(end))) break;
            }
        }
    }
}
