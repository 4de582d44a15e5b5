package peak;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The whole-process jobs' own inputs, run again and again in one VM. */
@State(Scope.Thread)
public class Programs {
    private static final String RHINO_SHELL = "org.mozilla.javascript.tools.shell.Main";

    private final Path inputs = Path.of(System.getProperty("peak.inputs"));
    private final PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream());

    public Programs() {}

    @Setup public void silence() { System.setOut(nowhere); }

    /** By name, so that the benchmarks compile without the programs. */
    private static void run(String main, List<String> arguments) throws ReflectiveOperationException {
        Class.forName(main).getMethod("main", String[].class).invoke(null, (Object) arguments.toArray(String[]::new));
    }

    @Benchmark public void javac() throws IOException {
        Path classes = Files.createDirectories(Path.of("classes"));
        int status = ToolProvider.findFirst("javac").orElseThrow()
                .run(nowhere, System.err, "-proc:none", "-cp", "none", "-d", classes.toString(), inputs.resolve("Inventory.java").toString());
        if (status != 0) throw new IOException("javac ended with status " + status);
    }

    @Benchmark public void h2() throws ReflectiveOperationException {
        run("org.h2.tools.RunScript", List.of("-url", "jdbc:h2:mem:shop", "-script", inputs.resolve("shop.sql").toString()));
    }

    @Benchmark public void rhino() throws ReflectiveOperationException {
        // The shell would otherwise run the files of all earlier calls again.
        Field files = Class.forName(RHINO_SHELL).getDeclaredField("fileList");
        files.setAccessible(true);
        ((List<?>) files.get(null)).clear();
        run(RHINO_SHELL, List.of(inputs.resolve("text.js").toString()));
    }
}
