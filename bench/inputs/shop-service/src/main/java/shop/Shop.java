package shop;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Starts a web service, prints its first response, and ends. */
@SpringBootApplication
@RestController
public class Shop {
    public record Order(int number, List<String> items, double total) {}

    @GetMapping("/orders/{number}")
    public Order order(@PathVariable int number) {
        return new Order(number, List.of("carafe", "two cups"), 31.5);
    }

    public static void main(String[] args) throws IOException {
        String port = SpringApplication.run(Shop.class, args).getEnvironment().getProperty("local.server.port");
        URI order = URI.create("http://127.0.0.1:" + port + "/orders/7");
        try (InputStream response = order.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            response.transferTo(System.out);
        }
        System.out.println();
        System.exit(0);
    }
}
