import com.github.luben.zstd.*;
import com.sun.jna.*;
import java.io.*;
import java.sql.*;
import java.util.*;

public class Natives {
    public interface C extends Library {
        interface Order extends Callback { int invoke(Pointer left, Pointer right); }

        void qsort(int[] values, long count, long size, Order order);

        int snprintf(byte[] buffer, long size, String pattern, Object... arguments);
    }

    public static void main(String[] args) throws Exception {
        C c = Native.load("c", C.class);
        int[] values = new Random(1).ints(2000).toArray();
        c.qsort(values, values.length, 4, (left, right) -> Integer.compare(left.getInt(0), right.getInt(0)));
        byte[] text = new byte[64];
        c.snprintf(text, text.length, "%d %s %.2f", Arrays.hashCode(values), "sorted", 1.5);
        System.out.println(Native.toString(text));

        try (Connection database = DriverManager.getConnection("jdbc:sqlite:numbers.db"); Statement statement = database.createStatement()) {
            org.sqlite.Function.create(database, "bits", new org.sqlite.Function() {
                @Override
                protected void xFunc() throws SQLException { result(Long.bitCount(value_long(0))); }
            });
            statement.execute("create table n as with recursive r(i) as (select 1 union all select i + 1 from r limit 50000) select i from r");
            for (ResultSet rows = statement.executeQuery("select bits(i), count(*) from n group by 1 limit 5"); rows.next();) {
                System.out.println(rows.getInt(1) + " bits: " + rows.getInt(2));
            }
        }

        byte[] plain = Arrays.toString(values).repeat(100).getBytes();
        byte[] packed = Zstd.compress(plain, 5);
        System.out.println(packed.length + " " + Arrays.equals(plain, new ZstdInputStream(new ByteArrayInputStream(packed)).readAllBytes()));
    }
}
