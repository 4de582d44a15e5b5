package bank;

import java.time.LocalDate;
import java.util.List;
import lombok.Builder;
import lombok.RequiredArgsConstructor;
import lombok.Value;

@RequiredArgsConstructor
public class Bank {
    @Value
    @Builder
    public static class Payment {
        String currency;
        long cents;
    }

    public static final class Rates {
        public static long fee() { return 30; }

        public long percentFor(String currency) { return currency.equals("EUR") ? 100 : 90; }
    }

    private final Rates rates;

    public long total(List<Payment> payments) {
        return payments.stream().mapToLong(each -> each.getCents() * rates.percentFor(each.getCurrency()) / 100 - Rates.fee()).sum();
    }

    public static String statementName() { return "statement-" + LocalDate.now(); }
}
