import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.*;

public class Clients {
    static final int COUNT = 500_000;

    public static void main(String[] args) {
        try (var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", args[0], "compression.type", "lz4"),
                new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < COUNT; i++) producer.send(new ProducerRecord<>("orders", "customer " + i % 1000, "order " + i));
        }
        try (var consumer = new KafkaConsumer<>(Map.<String, Object>of("bootstrap.servers", args[0], "group.id", "readers", "auto.offset.reset", "earliest"),
                new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            var digests = new TreeMap<Integer, Integer>();
            for (int read = 0; read < COUNT;) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    digests.merge(record.partition(), record.value().hashCode(), (before, next) -> 31 * before + next);
                    read++;
                }
            }
            consumer.commitSync();
            System.out.println(digests);
        }
    }
}
