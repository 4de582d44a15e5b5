import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Starts the Spring Boot service, and loads it over four connections from the same process. A batch is one request. */
public final class Service {
    private Service() {}

    private static void ask(int port, int requests, Workloads.Batches batches, LongAdder sum) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            for (int i = 0; i < requests; i++) {
                String request = "GET /orders/" + i + " HTTP/1.1\r\nHost: shop\r\n\r\n";
                socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
                // The body is one JSON object, without another inside.
                boolean inBody = false;
                for (int c = 0; c != '}'; ) {
                    if ((c = in.read()) < 0) throw new EOFException();
                    if (inBody |= c == '{') sum.add(c);
                }
                batches.end();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void load(int port, int requests, boolean prints) throws InterruptedException {
        LongAdder sum = new LongAdder();
        List<Workloads.Batches> all = Stream.generate(Workloads.Batches::new).limit(4).toList();
        for (Thread client : all.stream().map(each -> Thread.ofPlatform().start(() -> ask(port, requests, each, sum))).toList()) {
            client.join();
        }
        if (prints) Workloads.Batches.print(sum.sum(), all);
    }

    public static void main(String[] args) throws ReflectiveOperationException, InterruptedException {
        String[] options = {"--server.tomcat.max-keep-alive-requests=-1"};
        Object context = Class.forName("org.springframework.boot.SpringApplication")
                .getMethod("run", Class.class, String[].class).invoke(null, Class.forName("shop.Shop"), options);
        Object environment = context.getClass().getMethod("getEnvironment").invoke(context);
        int port = Integer.parseInt((String) environment.getClass().getMethod("getProperty", String.class)
                .invoke(environment, "local.server.port"));
        load(port, 500, false);
        load(port, 10_000 * Integer.parseInt(args[1]), true);
        System.exit(0);
    }
}
