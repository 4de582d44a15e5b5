import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Holds a VM's tiers against its interpreter, on seeded random programs. This runs on the reference JDK.
 *
 * <p>Arguments: JAVA SOURCES FOLDER SEED COUNT [TIER...]. SOURCES has this file, and FOLDER keeps the compiled programs for
 * the next time. A TIER is options between spaces, which follow those of {@link #EAGER}; by default they are the quick level
 * and the full one. A single program that differs is reduced.
 */
public final class Tiers {
    private static final int BATCH = 250;
    private static final String EAGER = "-XX:+IgnoreUnrecognizedVMOptions -XX:-OmitStackTraceInFastThrow -XX:-UseWarmCache"
        + " -XX:-BackgroundCompilation -XX:CompileThreshold=10 -XX:FullThreshold=60";
    private static final String INTERPRETER = "-Xint", NO_RESULT = "no result";
    private static final ThreadLocal<StandardJavaFileManager> FILES =
        ThreadLocal.withInitial(() -> ToolProvider.getSystemJavaCompiler().getStandardFileManager(null, null, null));

    private final String java;
    private final Path folder;
    private final List<String> tiers;
    private final Map<String, String> support = new HashMap<>();
    /** How long a process may stay silent. */
    private int patienceMs = 10_000;

    private record Outcome(long sum, List<String> differences) {}

    private Tiers(List<String> arguments) throws IOException {
        java = arguments.get(0);
        for (String name : List.of("Runner", "Parts")) support.put(name, Files.readString(Path.of(arguments.get(1), name + ".java")));
        folder = Path.of(arguments.get(2));
        tiers = arguments.size() > 5 ? arguments.subList(5, arguments.size()) : List.of("-XX:TieredStopAtLevel=1", "-XX:+VerifyGraphs");
    }

    public static void main(String[] arguments) throws IOException {
        Tiers tiers = new Tiers(List.of(arguments));
        long first = Long.parseLong(arguments[3]), end = first + Long.parseLong(arguments[4]);
        List<Outcome> outcomes = LongStream.range(0, Math.ceilDiv(end - first, BATCH)).parallel()
            .mapToObj(i -> tiers.compare(first + i * BATCH, Math.min(end, first + (i + 1) * BATCH))).toList();
        List<String> differing = outcomes.stream().flatMap(outcome -> outcome.differences.stream()).toList();
        System.out.printf("%d programs, %d differences, sum %d%n", end - first, differing.size(), outcomes.stream().mapToLong(Outcome::sum).sum());
        if (end - first == 1 && !differing.isEmpty()) tiers.reduce(first, differing.getFirst());
        System.exit(differing.isEmpty() ? 0 : 1);
    }

    private static boolean isTangled(long seed) {
        return seed % 10 == 0;
    }

    private static String source(long seed) {
        return "import java.util.*; import java.util.function.*;\npublic class P%d extends Parts {\n%s}\n".formatted(seed,
            isTangled(seed) ? Tangled.members(seed) : seed % 10 <= 3 ? new Loops(seed).members() : new Methods(seed).members());
    }

    /** Gives the compiler's complaints, if any. */
    private static String compile(Map<String, String> sources, Path classes) {
        List<JavaFileObject> files = new ArrayList<>();
        sources.forEach((name, text) -> files.add(SimpleJavaFileObject.forSource(URI.create("program:///" + name + ".java"), text)));
        StringWriter complaints = new StringWriter();
        List<String> options = List.of("-nowarn", "-proc:none", "-cp", classes.toString(), "-d", classes.toString());
        return ToolProvider.getSystemJavaCompiler().getTask(complaints, FILES.get(), null, options, null, files).call() ? "" : complaints.toString();
    }

    private Path build(long first, long end) throws IOException {
        Map<String, String> sources = new HashMap<>(support);
        for (long seed = first; seed < end; seed++) sources.put("P" + seed, source(seed));
        Path classes = Files.createDirectories(folder.resolve("%d-%08x".formatted(first, sources.hashCode()))), mark = classes.resolve("complete");
        for (long seed = first; seed < end; seed++) {
            if (isTangled(seed)) Files.write(classes.resolve("P" + seed + "Tangle.class"), Tangled.bytes(seed));
        }
        String complaints = Files.exists(mark) ? "" : compile(sources, classes);
        if (!complaints.isEmpty()) throw new IllegalStateException(complaints);
        Files.writeString(mark, "");
        return classes;
    }

    private List<String> command(String tier, Path classes, long first, long end) {
        List<String> command = new ArrayList<>(List.of(java));
        command.addAll(List.of((EAGER + " " + tier).trim().split(" +")));
        command.addAll(List.of("-cp", classes.toString(), "Runner", classes.toString(), "" + first, "" + end));
        return command;
    }

    /** Each program's sum. After one that crashes or hangs, a new process takes the rest. */
    private List<String> run(String tier, Path classes, long first, long end) {
        List<String> results = new ArrayList<>();
        try {
            Path log = Files.createTempFile("tiers", ".txt");
            for (long next = first; next < end; next = first + results.size()) {
                Process process = new ProcessBuilder(command(tier, classes, next, end)).redirectErrorStream(true).redirectOutput(log.toFile()).start();
                for (long size = -1; !process.waitFor(patienceMs, TimeUnit.MILLISECONDS); size = Files.size(log)) {
                    if (Files.size(log) == size) process.destroyForcibly();
                }
                List<String> others = new ArrayList<>();
                for (String line : new String(Files.readAllBytes(log)).lines().toList()) {
                    String start = first + results.size() + ": ";
                    (line.startsWith(start) ? results : others).add(line.startsWith(start) ? line.substring(start.length()) : line);
                }
                if (first + results.size() < end) results.add(NO_RESULT + ", status " + process.exitValue() + ": " + others.stream().limit(2).toList());
            }
            Files.delete(log);
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return results;
    }

    private Outcome compare(long first, long end) {
        Path classes;
        try {
            classes = build(first, end);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> expected = run(INTERPRETER, classes, first, end), differences = new ArrayList<>();
        for (String tier : tiers) {
            List<String> actual = run(tier, classes, first, end);
            for (int i = 0; i < expected.size(); i++) {
                if (actual.get(i).equals(expected.get(i)) && !actual.get(i).startsWith(NO_RESULT)) continue;
                System.out.printf("%d with %s: %s, but interpreted %s%n", first + i, tier, actual.get(i), expected.get(i));
                differences.add(tier);
            }
        }
        return new Outcome(expected.stream().mapToLong(String::hashCode).sum(), differences);
    }

    private void reduce(long seed, String tier) throws IOException {
        String name = "P" + seed;
        Path classes = build(seed, seed + 1);
        Files.delete(classes.resolve("complete"));
        patienceMs = 400;
        String least = new Reducer(source(seed), source -> {
            if (!compile(Map.of(name, source), classes).isEmpty()) return false;
            List<String> expected = run(INTERPRETER, classes, seed, seed + 1);
            return !expected.getFirst().startsWith(NO_RESULT) && !expected.equals(run(tier, classes, seed, seed + 1));
        }).reduce();
        compile(Map.of(name, least), classes);
        System.out.printf("%s%n%s%n", least, String.join(" ", command(tier, classes, seed, seed + 1)));
    }
}
