package extra;

public class Extra {
    public static boolean asserts() {
        boolean on = false;
        assert on = true;
        return on;
    }
}
