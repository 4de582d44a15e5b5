import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A source file of everyday Java, for javac to compile. */
public class Inventory {
    enum Unit { PIECE, KILOGRAM, LITRE }

    record Item(String name, Unit unit, long cents) {}

    sealed interface Event {
        record Delivery(Item item, int count) implements Event {}
        record Sale(Item item, int count, String customer) implements Event {}
        record Recount(Item item, int found) implements Event {}
    }

    private final Map<Item, Integer> stock = new TreeMap<>(Comparator.comparing(Item::name));
    private final List<Event> history = new ArrayList<>();

    void apply(Event event) {
        switch (event) {
            case Event.Delivery(Item item, int count) -> stock.merge(item, count, Integer::sum);
            case Event.Sale sale when stock.getOrDefault(sale.item(), 0) < sale.count() ->
                throw new IllegalStateException("too little " + sale.item().name() + " for " + sale.customer());
            case Event.Sale sale -> stock.merge(sale.item(), -sale.count(), Integer::sum);
            case Event.Recount(Item item, int found) -> stock.put(item, found);
        }
        history.add(event);
    }

    Map<Unit, Long> valueByUnit() {
        return stock.entrySet().stream().collect(Collectors.groupingBy(
                entry -> entry.getKey().unit(),
                Collectors.summingLong(entry -> entry.getKey().cents() * entry.getValue())));
    }

    Optional<String> bestCustomer() {
        return history.stream()
                .filter(Event.Sale.class::isInstance)
                .map(Event.Sale.class::cast)
                .collect(Collectors.toMap(Event.Sale::customer, sale -> sale.count() * sale.item().cents(), Long::sum))
                .entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
    }
}
