package shop;

import java.net.URI;
import java.net.http.*;
import java.util.*;
import java.util.concurrent.*;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;

@SpringBootApplication(proxyBeanMethods = false)
@RestController
public class Shop {
    public record Order(int customer, long cents) {}

    private final JdbcTemplate database;

    public Shop(JdbcTemplate database) {
        this.database = database;
        database.execute("create table orders (customer int, cents bigint)");
    }

    @PostMapping("/orders")
    @Transactional
    public Order add(@RequestBody Order order) {
        database.update("insert into orders values (?, ?)", order.customer(), order.cents());
        return order;
    }

    @GetMapping("/orders")
    public List<Map<String, Object>> totals() {
        return database.queryForList("select customer, sum(cents) total from orders group by customer order by customer");
    }

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class, args); var client = HttpClient.newHttpClient()) {
            URI orders = URI.create("https://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/orders");
            List<Future<Integer>> statuses = new ArrayList<>();
            try (var customers = Executors.newFixedThreadPool(16)) {
                for (int i = 0; i < 5000; i++) {
                    var request = HttpRequest.newBuilder(orders).header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString("{\"customer\":" + i % 7 + ",\"cents\":" + i + "}")).build();
                    statuses.add(customers.submit(() -> client.send(request, HttpResponse.BodyHandlers.ofString()).statusCode()));
                }
            }
            System.out.println(statuses.stream().filter(status -> status.resultNow() == 200).count() + " accepted");
            System.out.println(client.send(HttpRequest.newBuilder(orders).build(), HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
