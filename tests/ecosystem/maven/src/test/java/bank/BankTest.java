package bank;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.*;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BankTest {
    private final List<Bank.Payment> payments = List.of(Bank.Payment.builder().currency("USD").cents(1000).build());

    @Test
    void aFinalClassIsMockedOnceItsCallerIsHot() {
        for (int i = 0; i < 200_000; i++) assertEquals(870, new Bank(new Bank.Rates()).total(payments));
        Bank.Rates rates = mock();
        when(rates.percentFor("USD")).thenReturn(50L);
        assertEquals(470, new Bank(rates).total(payments));
        verify(rates).percentFor(anyString());
    }

    @Test
    void staticMethodsAndConstructorsAreMocked() {
        try (var statics = mockStatic(Bank.Rates.class)) {
            statics.when(Bank.Rates::fee).thenReturn(0L);
            assertEquals(900, new Bank(new Bank.Rates()).total(payments));
        }
        try (var made = mockConstruction(Bank.Rates.class)) {
            assertEquals(-30, new Bank(new Bank.Rates()).total(payments));
            assertEquals(1, made.constructed().size());
        }
    }

    @Test
    void theLibrarysClassesAreMocked() {
        LocalDate day = LocalDate.of(2001, 2, 3);
        try (var dates = mockStatic(LocalDate.class, CALLS_REAL_METHODS)) {
            dates.when(LocalDate::now).thenReturn(day);
            assertEquals("statement-2001-02-03", Bank.statementName());
        }
        List<Bank.Payment> watched = spy(new ArrayList<>(payments));
        assertEquals(870, new Bank(new Bank.Rates()).total(watched));
        verify(watched).stream();
    }
}
