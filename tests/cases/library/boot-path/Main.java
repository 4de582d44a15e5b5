import extra.Extra;

public class Main {
    public static void main(String[] args) {
        System.out.println("boot: " + (Extra.class.getClassLoader() == null) + " " + Extra.class.getPackage()
                + ", resource: " + (Extra.class.getResource("Extra.class") != null));
        System.out.println("patched: " + Class.forName(Object.class.getModule(), "java.util.Patched"));
        System.out.println("assertions: " + Extra.asserts() + " " + Main.class.desiredAssertionStatus());
        ClassLoader.getSystemClassLoader().setClassAssertionStatus("Other", true);
        System.out.println("as the loader copied them: " + Extra.class.desiredAssertionStatus() + " " + Main.class.desiredAssertionStatus());
    }
}
